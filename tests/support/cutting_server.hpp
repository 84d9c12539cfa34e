#pragma once

#include <doctest/doctest.h>
#include <netinet/in.h>
#include <sys/socket.h>
#include <unistd.h>

#include <rkhsnet/core/error.hpp>
#include <string>
#include <thread>
#include <utility>
#include <vector>

namespace rkhsnet::test {

/// Serves one file by HTTP on the loopback address. Each answer in turn is cut after so many bytes of the file, and
/// later ones have none.
class CuttingServer {
 public:
  CuttingServer(std::string content, std::vector<std::size_t> cuts, bool resumes = true)
      : content_(std::move(content)), cuts_(std::move(cuts)), resumes_(resumes) {
    address_.sin_family = AF_INET;
    address_.sin_addr.s_addr = htonl(INADDR_LOOPBACK);
    // NOLINTNEXTLINE(cppcoreguidelines-pro-type-reinterpret-cast): sockets take their addresses so
    auto* address = reinterpret_cast<sockaddr*>(&address_);
    socklen_t size = sizeof address_;
    REQUIRE(bind(socket_, address, size) == 0);
    REQUIRE(listen(socket_, 4) == 0);
    REQUIRE(getsockname(socket_, address, &size) == 0);
    thread_ = std::thread([this] { serve(); });
  }

  CuttingServer(const CuttingServer&) = delete;
  CuttingServer& operator=(const CuttingServer&) = delete;
  CuttingServer(CuttingServer&&) = delete;
  CuttingServer& operator=(CuttingServer&&) = delete;

  ~CuttingServer() {
    shutdown(socket_, SHUT_RDWR);
    thread_.join();
    close(socket_);
  }

  [[nodiscard]] std::string url() const { return concat("http://127.0.0.1:", ntohs(address_.sin_port)); }

 private:
  void serve() const {
    for (std::size_t turn = 0;; ++turn) {
      const int client = accept(socket_, nullptr, nullptr);
      if (client < 0) return;
      std::string request;
      for (char c = 0; !request.ends_with("\r\n\r\n") && read(client, &c, 1) == 1;) request += c;
      const std::string text = answer(request, turn < cuts_.size() ? cuts_[turn] : 0);
      send(client, text.data(), text.size(), MSG_NOSIGNAL);
      close(client);
    }
  }

  [[nodiscard]] std::string answer(const std::string& request, std::size_t most) const {
    const std::size_t range = resumes_ ? request.find("bytes=") : std::string::npos;
    const std::size_t from = range == std::string::npos ? 0 : std::stoul(request.substr(range + 6));
    const std::size_t size = content_.size();
    const std::string part = concat("206 Partial Content\r\nContent-Range: bytes ", from, '-', size - 1, '/', size);
    const std::string head = concat("HTTP/1.1 ", from == 0 ? "200 OK" : part, "\r\nContent-Length: ", size - from);
    return concat(head, "\r\n\r\n", content_.substr(from, most));
  }

  std::string content_;
  std::vector<std::size_t> cuts_;
  bool resumes_;
  int socket_ = socket(AF_INET, SOCK_STREAM, 0);
  sockaddr_in address_{};
  std::thread thread_;
};

}  // namespace rkhsnet::test
