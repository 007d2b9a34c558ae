#include "ui/window/actions/CommandSearch.h"

#include <QCoreApplication>
#include <QDialog>
#include <QHeaderView>
#include <QKeyEvent>
#include <QLineEdit>
#include <QMainWindow>
#include <QMenuBar>
#include <QTreeWidget>
#include <QVBoxLayout>

namespace voxloom::ui {
namespace {

class CommandSearch : public QDialog {
public:
    explicit CommandSearch(QMainWindow& window)
        : QDialog(&window), words_(new QLineEdit(this)), list_(new QTreeWidget(this)) {
        setAttribute(Qt::WA_DeleteOnClose);
        setWindowTitle("Find a command");
        words_->setObjectName("command words");
        words_->setPlaceholderText("Type what you want to do");
        list_->setAccessibleName("Commands");
        list_->setColumnCount(3);
        list_->setHeaderHidden(true);
        list_->setRootIsDecorated(false);
        list_->setFocusPolicy(Qt::NoFocus);
        list_->header()->setSectionResizeMode(QHeaderView::ResizeToContents);
        auto* layout = new QVBoxLayout(this);
        layout->addWidget(words_);
        layout->addWidget(list_);
        for (const auto* menu : window.menuBar()->actions()) {
            gather(*QMenu::menuInAction(menu), menu->text().remove('&'));
        }
        connect(words_, &QLineEdit::textChanged, this, &CommandSearch::filter);
        connect(words_, &QLineEdit::returnPressed, this, &CommandSearch::runCurrent);
        connect(list_, &QTreeWidget::itemClicked, this, &CommandSearch::runCurrent);
        filter();
        resize(36 * fontMetrics().height(), 24 * fontMetrics().height());
    }

protected:
    void keyPressEvent(QKeyEvent* event) override {
        if (event->key() == Qt::Key_Up || event->key() == Qt::Key_Down) {
            auto* next = event->key() == Qt::Key_Up ? list_->itemAbove(list_->currentItem())
                                                    : list_->itemBelow(list_->currentItem());
            list_->setCurrentItem(next != nullptr ? next : list_->currentItem());
        } else {
            QDialog::keyPressEvent(event);
        }
    }

private:
    struct Command {
        QAction* action;
        QString menu;
    };

    void gather(const QMenu& menu, const QString& title) {
        for (auto actions = menu.actions(); !actions.isEmpty();) {
            auto* action = actions.takeFirst();
            if (const QMenu* inner = QMenu::menuInAction(action)) {
                actions += inner->actions();
            } else if (!action->objectName().isEmpty()) {
                commands_.push_back({action, title});
            }
        }
    }

    /// Those that are possible now come first, and among them those whose names have the words.
    void filter() {
        const auto words = words_->text().split(' ', Qt::SkipEmptyParts);
        const auto hasWords = [&](const QString& text) {
            return std::ranges::all_of(words,
                                       [&](const QString& word) { return text.contains(word, Qt::CaseInsensitive); });
        };
        found_ = commands_;
        std::erase_if(found_, [&](const Command& command) {
            return !hasWords(command.action->text() + ' ' + command.action->toolTip() + ' ' + command.menu);
        });
        std::ranges::stable_sort(found_, {}, [&](const Command& command) {
            return std::pair(!command.action->isEnabled(), !hasWords(command.action->text()));
        });
        list_->clear();
        for (const auto& [action, menu] : found_) {
            auto* item = new QTreeWidgetItem(
                list_, {action->text(), menu, action->shortcut().toString(QKeySequence::NativeText)});
            item->setDisabled(!action->isEnabled());
        }
        list_->setCurrentItem(list_->topLevelItem(0));
    }

    void runCurrent() {
        if (const int row = list_->currentIndex().row(); row >= 0 && found_.at(row).action->isEnabled()) {
            QMetaObject::invokeMethod(found_.at(row).action, &QAction::trigger, Qt::QueuedConnection);
            accept();
        }
    }

    QLineEdit* words_;
    QTreeWidget* list_;
    std::vector<Command> commands_;
    std::vector<Command> found_;
};

} // namespace

void searchCommands(QMainWindow& window) {
    (new CommandSearch(window))->open();
}

} // namespace voxloom::ui
