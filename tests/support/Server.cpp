#include "tests/support/Server.h"

#include <QEventLoop>
#include <QFile>
#include <QRegularExpression>
#include <QTcpServer>
#include <QTcpSocket>
#include <QTimer>

namespace voxloom::test {

Server::Server(Path folder) : folder_(std::move(folder)), thread_(QThread::create([this] { serve(); })) {
    thread_->start();
    port_.wait(0);
}

Server::~Server() {
    thread_->quit();
    thread_->wait();
}

std::string Server::addressOf(const std::string& name) const {
    return "http://127.0.0.1:" + std::to_string(port_) + "/" + name;
}

void Server::misbehave(Faults faults, int delayMilliseconds) {
    const std::scoped_lock lock(mutex_);
    faults_ = std::move(faults);
    delay_ = delayMilliseconds;
    seen_.clear();
    requests = 0;
    bytesSent = 0;
}

void Server::serve() {
    QTcpServer listener;
    QObject::connect(&listener, &QTcpServer::newConnection, [&] {
        while (QTcpSocket* socket = listener.nextPendingConnection()) {
            QObject::connect(socket, &QTcpSocket::disconnected, socket, &QObject::deleteLater);
            QObject::connect(socket, &QTcpSocket::readyRead, socket, [this, socket] {
                if (socket->peek(1 << 16).contains("\r\n\r\n")) {
                    const auto reply = replyTo(socket->readAll());
                    QTimer::singleShot(reply.second, socket, [socket, bytes = reply.first] {
                        socket->write(bytes);
                        socket->disconnectFromHost();
                    });
                }
            });
        }
    });
    port_ = listener.listen(QHostAddress::LocalHost) ? listener.serverPort() : -1;
    port_.notify_all();
    QEventLoop().exec();
}

std::pair<QByteArray, int> Server::replyTo(const QByteArray& request) {
    const std::scoped_lock lock(mutex_);
    ++requests;
    const std::string path = QByteArray::fromPercentEncoding(request.split(' ').value(1)).toStdString();
    const auto range = QRegularExpression(R"(Range: bytes=(\d*)-(\d*))").match(request);
    const Fault fault = faults_ ? faults_(path, seen_[path.c_str() + range.captured()]++) : Fault::None;
    QFile file(folder_ / Path(path).relative_path());
    QString head = "200 OK";
    QByteArray body;
    if (fault == Fault::Busy || fault == Fault::Forbidden) {
        head = fault == Fault::Busy ? "503 Service Unavailable" : "403 Forbidden";
    } else if (!file.open(QIODevice::ReadOnly)) {
        head = "404 Not Found";
    } else if (range.hasMatch() && fault != Fault::IgnoresRanges) {
        const bool isEnd = range.captured(1).isEmpty();
        const qint64 first =
            isEnd ? std::max(file.size() - range.captured(2).toLongLong(), 0LL) : range.captured(1).toLongLong();
        file.seek(first);
        body = isEnd ? file.readAll() : file.read(range.captured(2).toLongLong() + 1 - first);
        head = QString("206 Partial Content\r\nContent-Range: bytes %1-%2/%3")
                   .arg(first)
                   .arg(first + body.size() - 1)
                   .arg(file.size());
    } else {
        body = file.readAll();
    }
    bytesSent += body.size();
    return {QString("HTTP/1.1 %1\r\nConnection: close\r\nContent-Length: %2\r\n\r\n")
                    .arg(head)
                    .arg(body.size())
                    .toLatin1() +
                body.first(fault == Fault::Cut ? body.size() / 2 : body.size()),
            delay_};
}

} // namespace voxloom::test
