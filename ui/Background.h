#pragma once

#include <QObject>
#include <QThreadPool>

#include <functional>

namespace voxloom::ui {

/// Runs writing and measuring off the window's thread, one piece after another. It waits for them when destroyed.
class Background : public QObject {
    Q_OBJECT

public:
    explicit Background(QObject* parent) : QObject(parent) { pool_.setMaxThreadCount(1); }

    /// `work` returns what is then to be done on the window's thread.
    void run(std::function<std::function<void()>()> work) {
        pool_.start([this, work = std::move(work)] {
            try {
                QMetaObject::invokeMethod(this, work());
            } catch (const std::exception& error) {
                emit failed(error.what());
            }
        });
    }

signals:
    void failed(const QString& message);

private:
    QThreadPool pool_;
};

} // namespace voxloom::ui
