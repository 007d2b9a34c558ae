#include "ui/Banner.h"

#include "ui/Theme.h"

#include <QHBoxLayout>
#include <QLabel>
#include <QPushButton>

namespace voxloom::ui {

Banner::Banner(QWidget* parent)
    : QFrame(parent), label_(new QLabel(this)), fix_(new QPushButton("Fix", this)), dismiss_(new QPushButton(this)) {
    setObjectName("banner");
    dress(*this);
    fix_->setObjectName("fix");
    dismiss_->setObjectName("dismiss");
    label_->setWordWrap(true);
    label_->setTextFormat(Qt::PlainText);
    label_->setTextInteractionFlags(Qt::TextSelectableByMouse);
    label_->setMinimumWidth(1);
    auto* layout = new QHBoxLayout(this);
    layout->addWidget(label_, 1);
    layout->addWidget(fix_);
    layout->addWidget(dismiss_);
    connect(dismiss_, &QPushButton::clicked, this, [this] {
        if (messages_.back().discard) {
            messages_.back().discard();
        }
        dismiss();
    });
    connect(fix_, &QPushButton::clicked, this, [this] {
        const auto fix = messages_.back().fix;
        dismiss();
        fix();
    });
    present();
}

void Banner::post(const QString& text, std::function<void()> fix, const QString& verb, std::function<void()> discard) {
    std::erase_if(messages_, [&](const Message& message) { return message.text == text; });
    messages_.push_back({text, std::move(fix), verb, std::move(discard)});
    present();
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
    fix_->setVisible(!messages_.empty() && messages_.back().fix);
    dismiss_->setText(messages_.size() > 1 ? QString("Next of %1").arg(messages_.size() - 1) : "Dismiss");
    if (!messages_.empty()) {
        fix_->setText(messages_.back().verb);
        dismiss_->setText(messages_.back().discard ? "Discard" : dismiss_->text());
    }
}

} // namespace voxloom::ui
