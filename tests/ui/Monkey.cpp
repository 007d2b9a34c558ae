#include "tests/ui/Monkey.h"

#include "core/io/streamlines/StreamlineFile.h"
#include "core/trace/Phantom.h"
#include "tests/support/Synthetic.h"
#include "tests/support/engine/Tomography.h"
#include "ui/window/Document.h"

#include <QAbstractButton>
#include <QAbstractItemView>
#include <QAction>
#include <QComboBox>
#include <QLineEdit>
#include <QMessageBox>
#include <QSlider>
#include <QTest>

namespace voxloom::test {
namespace {

std::vector<Path> writeFiles(const Path& folder) {
    const Grid grid = centredGrid({24, 20, 16}, {1, 1, 1.5});
    writeFod(folder / "fod.nii", centredGrid({9, 9, 7}, {3, 3, 3}), [](glm::dvec3 place) {
        return std::vector{glm::dvec3(1, 0, 0), glm::normalize(glm::dvec3(-place.y, place.x, 4))};
    });
    writeImage(folder / "blobs.nii", grid, 2, [](glm::dvec3 place, int frame) {
        return std::sin(place.x / 2 + frame) * std::cos(place.y / 3) + std::sin(place.z / 2);
    });
    const std::vector tubes{trace::straightTube({3, 14, 10}, {28, 14, 10}, 2),
                            trace::straightTube({15, 14, 10}, {24, 26, 10}, 1.5)};
    io::writeVolume(folder / "tubes.tif", trace::imageOfTubes({{32, 30, 20}}, tubes, 90, 5, 1));
    io::writeVolume(folder / "scan.mrc", [] {
        auto scan = sinogramOf(sheppLogan(14), 32, evenAngles(30, 6), 16);
        scan.grid.shape = {32, 1, 30};
        return scan;
    }());
    std::string angles;
    Streamlines lines{.reference = grid};
    for (int number = 0; number < 30; ++number) {
        angles += std::to_string(6 * number) + "\n";
        lines.points.insert(lines.points.end(), {{-9, number - 15, 0}, {0, 0, number / 5}, {9, 15 - number, 0}});
        lines.endLine();
    }
    io::writeText(folder / "scan.tlt", angles);
    io::writeStreamlines(folder / "lines.tck", lines);
    io::writeText(folder / "tree.swc", "1 1 3 14 10 2 -1\n2 3 15 14 10 2 1\n3 3 24 26 10 1 2\n4 3 28 14 10 2 2\n");
    io::writeText(folder / "broken.nii", "not an image");
    std::vector<Path> files;
    for (const auto* name :
         {"fod.nii", "blobs.nii", "tubes.tif", "scan.mrc", "lines.tck", "tree.swc", "broken.nii", "kept.voxloom"}) {
        files.push_back(folder / name);
    }
    return files;
}

template <class Control>
QList<Control*> usable(QWidget& window) {
    auto controls = window.findChildren<Control*>();
    controls.removeIf([&](const Control* control) {
        return !control->isEnabled() || !control->isVisible() || control->window() != &window;
    });
    return controls;
}

} // namespace

Monkey::Monkey(Path folder, unsigned seed) : folder_(std::move(folder)), files_(writeFiles(folder_)), random_(seed) {}

QString Monkey::useMouse(Driver& driver) {
    QWidget& views = driver.window().viewport();
    // Mostly near the middle of a view, where the data is.
    const auto place = [&] {
        const auto along = [&](int size) { return size * (1 + 2 * below(2)) / 4 + (below(size) - below(size)) / 6; };
        const int x = along(views.width());
        return QPoint(x, along(views.height()));
    };
    const QPoint from = place();
    const Qt::KeyboardModifiers keys =
        std::array{Qt::NoModifier, Qt::NoModifier, Qt::ControlModifier, Qt::ShiftModifier}.at(below(4));
    const int kind = below(12);
    if (kind == 0) {
        QTest::mouseDClick(&views, Qt::LeftButton, {}, from);
        return "double click";
    }
    if (kind == 1) {
        QWheelEvent event(from, views.mapToGlobal(from), {}, {0, 120 * (below(7) - 3)}, Qt::NoButton, keys,
                          Qt::NoScrollPhase, false);
        QCoreApplication::sendEvent(&views, &event);
        return "wheel";
    }
    const auto button = kind == 2 ? Qt::RightButton : Qt::LeftButton;
    QTest::mousePress(&views, button, keys, from);
    for (int move = 0; kind < 7 && move < 3; ++move) {
        const QPointF to = (3 * from + place()) / 4;
        QMouseEvent event(QEvent::MouseMove, to, views.mapToGlobal(to), Qt::NoButton, button, keys);
        QCoreApplication::sendEvent(&views, &event);
        QCoreApplication::processEvents();
        if (below(10) == 0) {
            driver.control<QAction>(below(2) == 0 ? "Remove" : "Undo").trigger();
        }
    }
    QTest::mouseRelease(&views, button, keys, from);
    return kind < 7 ? "drag" : "click";
}

QString Monkey::pressKey(Driver& driver) {
    constexpr std::array keys{Qt::Key_1,      Qt::Key_2,     Qt::Key_3,    Qt::Key_4,      Qt::Key_Left,
                              Qt::Key_Right,  Qt::Key_Up,    Qt::Key_Down, Qt::Key_PageUp, Qt::Key_PageDown,
                              Qt::Key_Return, Qt::Key_Space, Qt::Key_Plus, Qt::Key_Minus,  Qt::Key_F};
    const auto key = keys.at(below(keys.size()));
    QTest::keyClick(&driver.window().viewport(), key, below(4) == 0 ? Qt::ShiftModifier : Qt::NoModifier);
    return "key " + QKeySequence(key).toString();
}

QString Monkey::useMenu(Driver& driver) {
    auto actions = driver.window().findChildren<QAction*>();
    // The demos and figures are large, and would only slow it.
    actions.removeIf([](const QAction* action) {
        const QString name = action->objectName();
        return !action->isEnabled() || name.isEmpty() || name != action->text() || name == "Quit" ||
               name.endsWith("demo") || name == "Copy figure";
    });
    const QStringList favourites{"Segment", "Trace", "Remove", "Undo", "Undo", "Redo"};
    QAction& action =
        below(2) == 0 ? driver.control<QAction>(favourites[below(favourites.size())]) : *actions[below(actions.size())];
    action.trigger();
    return action.objectName();
}

QString Monkey::useControl(Driver& driver) {
    QWidget& window = driver.window();
    const int kind = below(4);
    if (const auto sliders = usable<QSlider>(window); kind == 0 && !sliders.isEmpty()) {
        auto* slider = sliders[below(sliders.size())];
        const QString name = slider->objectName();
        slider->setSliderPosition(below(slider->maximum() + 1));
        return name;
    }
    if (const auto menus = usable<QComboBox>(window); kind == 1 && !menus.isEmpty()) {
        auto* menu = menus[below(menus.size())];
        const int choice = below(std::max(menu->count(), 1));
        const QString name = menu->objectName() + " " + menu->itemText(choice);
        emit menu->activated(choice);
        return name;
    }
    if (const auto boxes = usable<QLineEdit>(window); kind == 2 && !boxes.isEmpty()) {
        const QStringList texts{"", "0", "1", "2", "0.5", "-3", "17", "1e30", "nan", "word", "1,2", "3,4,5", "1,2,3,4"};
        auto* box = boxes[below(boxes.size())];
        const QString& text = texts[below(texts.size())];
        const QString name = box->objectName() + " = " + text;
        box->setText(text);
        box->setModified(true);
        QTest::keyClick(box, Qt::Key_Return);
        return name;
    }
    auto buttons = usable<QAbstractButton>(window);
    buttons.removeIf([](const QAbstractButton* button) { return button->text().endsWith("demo"); });
    auto* button = buttons[below(buttons.size())];
    const QString name = "button " + button->objectName() + " " + button->text();
    button->click();
    return name;
}

QString Monkey::useList(Driver& driver) {
    const auto lists = usable<QAbstractItemView>(driver.window());
    QWidget* rows = lists[below(lists.size())]->viewport();
    const int x = below(std::max(rows->width(), 1));
    QTest::mouseClick(rows, Qt::LeftButton, {}, {x, below(120)});
    return "list";
}

QString Monkey::useFiles(Driver& driver) {
    auto& document = driver.window().document();
    const auto layers = driver.workspace().scene().layers.size();
    if (layers > 8) {
        driver.control<QAction>("Close project").trigger();
        return "close";
    }
    if (layers > 0 && below(6) == 0) {
        document.saveTo(files_.back());
        return "save";
    }
    const Path& file = files_[below(std::ssize(files_))];
    document.open({file});
    return QString("open ") + file.filename().c_str();
}

void Monkey::answerDialogs(Driver& driver) {
    for (auto* dialog : driver.window().findChildren<QDialog*>()) {
        const auto* question = qobject_cast<QMessageBox*>(dialog);
        if (auto* discard = question != nullptr ? question->button(QMessageBox::Discard) : nullptr;
            dialog->isVisible() && discard != nullptr && below(4) > 0) {
            discard->click();
        } else if (dialog->isVisible()) {
            dialog->close();
        }
    }
}

QString Monkey::act(Driver& driver) {
    constexpr std::array ways{&Monkey::useFiles,   &Monkey::useMouse,   &Monkey::useMouse,   &Monkey::useMouse,
                              &Monkey::pressKey,   &Monkey::useMenu,    &Monkey::useMenu,    &Monkey::useMenu,
                              &Monkey::useControl, &Monkey::useControl, &Monkey::useControl, &Monkey::useControl,
                              &Monkey::useList};
    const bool isEmpty = driver.workspace().scene().layers.empty() && below(2) == 0;
    const QString done = (this->*ways.at(isEmpty ? 0 : below(ways.size())))(driver);
    answerDialogs(driver);
    // The next action comes before any frame is drawn, or after one, or once the result has had time to arrive.
    if (const int pace = below(4); pace < 2) {
        QCoreApplication::processEvents();
        std::ignore = QTest::qWaitFor([&] { return pace == 1 || driver.window().viewport().isUpToDate(); }, 100);
        QCoreApplication::sendPostedEvents(nullptr, QEvent::DeferredDelete);
    }
    return done;
}

} // namespace voxloom::test
