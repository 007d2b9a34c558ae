#pragma once

#include "core/base/Error.h"

#include <QThread>

#include <atomic>
#include <mutex>

namespace voxloom::test {

/// Serves a folder by HTTP on the loopback address, on a thread of its own, and misbehaves as it is told.
class Server {
public:
    enum class Fault : std::uint8_t { None, Busy, Cut, Forbidden, IgnoresRanges };
    /// By a request's path, and how many for the same bytes have come before it.
    using Faults = std::function<Fault(const std::string& path, int earlier)>;

    explicit Server(Path folder);
    Server(const Server&) = delete;
    Server& operator=(const Server&) = delete;
    Server(Server&&) = delete;
    Server& operator=(Server&&) = delete;
    ~Server();

    [[nodiscard]] std::string addressOf(const std::string& name) const;
    /// It also sets the counts to zero.
    void misbehave(Faults faults = {}, int delayMilliseconds = 0);

    std::atomic<int> requests = 0;
    std::atomic<std::int64_t> bytesSent = 0;

private:
    void serve();
    [[nodiscard]] std::pair<QByteArray, int> replyTo(const QByteArray& request);

    Path folder_;
    std::atomic<int> port_ = 0;
    std::mutex mutex_;
    Faults faults_;
    int delay_ = 0;
    std::map<QString, int> seen_;
    std::unique_ptr<QThread> thread_;
};

} // namespace voxloom::test
