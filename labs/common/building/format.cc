// The part of std::format that precompiled.h leaves out of other files.

#include <format>

// NOLINTBEGIN(cert-dcl58-cpp,bugprone-std-namespace-modification)
template std::__format::_Sink_iter<char> std::__format::__do_vformat_to(_Sink_iter<char>,
                                                                        string_view,
                                                                        const format_args&,
                                                                        const locale*);
template std::__format::_Sink_iter<wchar_t> std::__format::__do_vformat_to(_Sink_iter<wchar_t>,
                                                                           wstring_view,
                                                                           const wformat_args&,
                                                                           const locale*);
// NOLINTEND(cert-dcl58-cpp,bugprone-std-namespace-modification)
