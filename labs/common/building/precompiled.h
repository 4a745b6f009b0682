// The slowest standard headers that the labs share. compile.sh has GCC parse them once.

#include <chrono>
#include <functional>

// <chrono> includes <format>. That has inline functions for which GCC instantiates the whole of
// std::format in every file, whether the file uses it or not. These lines tell GCC that the work is
// done elsewhere, in format.cc.
// NOLINTBEGIN(cert-dcl58-cpp,bugprone-std-namespace-modification)
template <>
std::__format::_Sink_iter<char> std::__format::__do_vformat_to(_Sink_iter<char>, string_view,
                                                               const format_args&, const locale*);
template <>
std::__format::_Sink_iter<wchar_t> std::__format::__do_vformat_to(_Sink_iter<wchar_t>, wstring_view,
                                                                  const wformat_args&,
                                                                  const locale*);
// NOLINTEND(cert-dcl58-cpp,bugprone-std-namespace-modification)
