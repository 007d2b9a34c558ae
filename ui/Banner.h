#pragma once

#include <QFrame>

#include <functional>

class QLabel;
class QPushButton;

namespace voxloom::ui {

/// Warnings and failures above the views, newest first, which block nothing.
class Banner : public QFrame {
public:
    explicit Banner(QWidget* parent);
    /// With a button if there is a `fix`. With a `discard`, the other button is named so, and calls it.
    void post(const QString& text, std::function<void()> fix = {}, const QString& verb = "Fix",
              std::function<void()> discard = {});
    void clear();
    /// The message that is showing, if any.
    [[nodiscard]] QString text() const { return messages_.empty() ? "" : messages_.back().text; }

private:
    struct Message {
        QString text;
        std::function<void()> fix;
        QString verb;
        std::function<void()> discard;
    };
    void dismiss();
    void present();

    std::vector<Message> messages_;
    QLabel* label_;
    QPushButton* fix_;
    QPushButton* dismiss_;
};

} // namespace voxloom::ui
