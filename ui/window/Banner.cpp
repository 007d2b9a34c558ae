#include "ui/window/Banner.h"

#include "ui/Theme.h"

#include <QHBoxLayout>
#include <QLabel>
#include <QPushButton>

namespace voxloom::ui {

Banner::Banner(QWidget* parent) : QFrame(parent), label_(new QLabel(this)), dismiss_(new QPushButton(this)) {
    setObjectName("banner");
    applyStyleSheet(*this);

    dismiss_->setObjectName("dismiss");
    label_->setWordWrap(true);
    label_->setTextFormat(Qt::PlainText);
    label_->setTextInteractionFlags(Qt::TextSelectableByMouse);
    label_->setMinimumWidth(1);
    auto* layout = new QHBoxLayout(this);
    layout->addWidget(label_, 1);
    for (std::size_t number = 0; number < answers_.size(); ++number) {
        auto* button = answers_.at(number) = new QPushButton(this);
        button->setObjectName(QString("answer %1").arg(number + 1));
        layout->addWidget(button);
        connect(button, &QPushButton::clicked, this, [this, number] {
            const Answer answer = messages_.back().answers.at(number);
            if (!answer.keepsMessage) {
                dismiss();
            }
            answer.act();
        });
    }
    setTabOrder(answers_.back(), dismiss_);
    layout->addWidget(dismiss_);
    connect(dismiss_, &QPushButton::clicked, this, [this] {
        if (messages_.back().discard) {
            messages_.back().discard();
        }
        dismiss();
    });

    present();
}

void Banner::post(Message message) {
    std::erase_if(messages_, [&](const Message& other) { return other.text == message.text; });
    messages_.push_back(std::move(message));
    present();
}

void Banner::dropOutdated() {
    if (std::erase_if(messages_, [](const Message& message) { return message.holds && !message.holds(); }) > 0) {
        present();
    }
}

void Banner::clear() {
    messages_.clear();
    present();
}

void Banner::dismiss() {
    messages_.pop_back();
    present();
}

void Banner::present() {
    setVisible(!messages_.empty());
    label_->setText(text());
    for (std::size_t number = 0; number < answers_.size(); ++number) {
        const bool isUsed = !messages_.empty() && number < messages_.back().answers.size();
        answers_.at(number)->setVisible(isUsed);
        answers_.at(number)->setText(isUsed ? messages_.back().answers[number].label : "");
    }
    dismiss_->setText(messages_.size() > 1 ? QString("Next of %1").arg(messages_.size() - 1) : "Dismiss");
    if (!messages_.empty()) {

        dismiss_->setText(messages_.back().discard ? "Discard" : dismiss_->text());
    }
}

} // namespace voxloom::ui
