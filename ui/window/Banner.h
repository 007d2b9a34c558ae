#pragma once

#include <QFrame>

#include <array>
#include <functional>
#include <vector>

class QLabel;
class QPushButton;

namespace voxloom::ui {

/// Warnings, failures and questions above the views, newest first, which block nothing.
class Banner : public QFrame {
public:
    struct Answer {
        QString label;
        std::function<void()> act;
        /// It only leads to the control that settles the matter.
        bool keepsMessage = false;
    };
    struct Message {
        QString text;
        /// Each of the first three is a button.
        std::vector<Answer> answers;
        /// With one, the button that dismisses the message is named so, and calls it.
        std::function<void()> discard;
        /// With one, the message goes by itself once this is false.
        std::function<bool()> holds;
    };

    explicit Banner(QWidget* parent);
    void post(Message message);
    void post(const QString& text) { post(Message{text}); }
    void dropOutdated();
    void clear();
    /// The message that is showing, if any.
    [[nodiscard]] QString text() const { return messages_.empty() ? "" : messages_.back().text; }

private:
    void dismiss();
    void present();

    std::vector<Message> messages_;
    QLabel* label_;
    std::array<QPushButton*, 3> answers_{};
    QPushButton* dismiss_;
};

} // namespace voxloom::ui
