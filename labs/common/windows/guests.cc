#include "labs/common/windows/guests.h"

#include <array>

#include "labs/common/windows/handles.h"

namespace course {

std::string address_of(SOCKET client) {
  sockaddr_in address{};
  int size = sizeof address;
  if (::getpeername(client, reinterpret_cast<sockaddr*>(&address), &size) != 0) {
    return "";
  }
  return ::inet_ntoa(address.sin_addr);
}

bool is_guest(const std::string& file, const std::string& address) {
  HANDLE opened = ::CreateFileA(file.c_str(), GENERIC_READ, FILE_SHARE_READ | FILE_SHARE_WRITE,
                                nullptr, OPEN_EXISTING, FILE_ATTRIBUTE_NORMAL, nullptr);
  if (opened == INVALID_HANDLE_VALUE) {
    return false;
  }
  const Handle owner(opened);
  std::string text = "\n";
  std::array<char, 4096> piece{};
  DWORD count = 0;
  while (::ReadFile(opened, piece.data(), piece.size(), &count, nullptr) && count > 0) {
    text.append(piece.data(), count);
  }
  std::erase(text, '\r');
  return !address.empty() && (text + "\n").contains("\n" + address + "\n");
}

}  // namespace course
