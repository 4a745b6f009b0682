#include "labs/common/windows/error.h"

#include <stdexcept>
#include <string>

namespace course {

const char* name_of_error(DWORD error) {
#define NAME(code) \
  case code:       \
    return #code
  switch (error) {
    NAME(ERROR_ABANDONED_WAIT_0);
    NAME(ERROR_CONNECTION_ABORTED);
    NAME(ERROR_HANDLES_CLOSED);
    NAME(ERROR_HOST_UNREACHABLE);
    NAME(ERROR_INVALID_HANDLE);
    NAME(ERROR_INVALID_PARAMETER);
    NAME(ERROR_NETNAME_DELETED);
    NAME(ERROR_NO_SYSTEM_RESOURCES);
    NAME(ERROR_NOT_FOUND);
    NAME(ERROR_OPERATION_ABORTED);
    NAME(ERROR_SEM_TIMEOUT);
    NAME(WAIT_TIMEOUT);
    NAME(WSA_IO_PENDING);
    NAME(WSAEACCES);
    NAME(WSAEADDRINUSE);
    NAME(WSAECONNABORTED);
    NAME(WSAECONNRESET);
    NAME(WSAEFAULT);
    NAME(WSAEINVAL);
    NAME(WSAEMFILE);
    NAME(WSAENETDOWN);
    NAME(WSAENETRESET);
    NAME(WSAENOBUFS);
    NAME(WSAENOTCONN);
    NAME(WSAENOTSOCK);
    NAME(WSAEOPNOTSUPP);
    NAME(WSAESHUTDOWN);
    NAME(WSAEWOULDBLOCK);
    default:
      return nullptr;
  }
#undef NAME
}

void throw_error(const char* call, DWORD error, std::source_location where) {
  const char* name = name_of_error(error);
  throw std::runtime_error(std::string(call) + " failed with " +
                           (name != nullptr ? name : "error " + std::to_string(error)) + ", at " +
                           where.file_name() + ":" + std::to_string(where.line()));
}

}  // namespace course
