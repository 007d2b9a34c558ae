#include "ui/window/Welcome.h"

#include "core/Demos.h"
#include "ui/QtText.h"
#include "ui/Theme.h"
#include "ui/window/Document.h"

#include <QAction>
#include <QLabel>
#include <QPushButton>
#include <QToolButton>
#include <QVBoxLayout>

namespace voxloom::ui {

Welcome::Welcome(QWidget& views, Document& document)
    : QFrame(&views), document_(&document), recent_(new QVBoxLayout()) {
    setObjectName("welcome");
    applyStyleSheet(*this);
    setAttribute(Qt::WA_NoMousePropagation);
    auto* over = new QVBoxLayout(&views);
    over->setContentsMargins(0, 0, 0, 0);
    over->setSizeConstraint(QLayout::SetNoConstraint);
    over->addWidget(this);
    setSizePolicy(QSizePolicy::Ignored, QSizePolicy::Ignored);
    auto* layout = new QVBoxLayout(this);
    layout->setAlignment(Qt::AlignCenter);
    layout->setSpacing(14);
    layout->addWidget(new QLabel("<h1>Voxloom</h1>Drop a volume here to see, segment and trace it, a diffusion scan to "
                                 "track it,<br>or projections to reconstruct them.",
                                 this));
    const auto runs = [&](QAbstractButton* button) {
        connect(button, &QAbstractButton::clicked, views.window()->findChild<QAction*>(button->text()),
                &QAction::trigger);
        return button;
    };
    auto* pictures = new QHBoxLayout();
    pictures->setSpacing(4);
    layout->addLayout(pictures);
    for (const auto& demo : demos()) {
        auto* button = new QToolButton(this);
        button->setText(qt("Open the " + demo.activity + " demo"));
        button->setIcon(QPixmap(qt(":/welcome/" + demo.engine + ".png")));
        button->setIconSize(QSize(11, 9) * fontMetrics().height());
        button->setToolButtonStyle(Qt::ToolButtonTextUnderIcon);
        button->setAutoRaise(true);
        pictures->addWidget(runs(button));
    }
    layout->addWidget(runs(new QPushButton("Open…", this)), 0, Qt::AlignLeft);
    recent_->setSpacing(0);
    layout->addLayout(recent_);
}

void Welcome::showEvent(QShowEvent* /*event*/) {
    constexpr int mostFiles = 6;
    while (const auto item = std::unique_ptr<QLayoutItem>(recent_->takeAt(0))) {
        item->widget()->hide();
        item->widget()->deleteLater();
    }
    for (const auto& file : Document::recentFiles()) {
        if (recent_->count() < mostFiles) {
            auto* button = new QToolButton(this);
            button->setText(fontMetrics()
                                .elidedText(qt(file.string()), Qt::ElideLeft, 40 * fontMetrics().height())
                                .replace('&', "&&"));
            button->setAutoRaise(true);
            connect(button, &QToolButton::clicked, this, [this, file] { document_->open({file}); });
            recent_->addWidget(button);
        }
    }
}

} // namespace voxloom::ui
