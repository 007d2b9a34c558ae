// The editors of values that name places in the world.

#include "ui/panel/Rows.h"

#include <QAction>
#include <QListWidget>
#include <QRegularExpression>

namespace voxloom::ui {
namespace {

/// A field for each coordinate. Any of them takes a whole X,Y,Z too.
class PointRow : public Row {
public:
    PointRow(const Parameter& row, Send send, QWidget* parent) : Row(row, std::move(send), parent) {
        auto* fields = new QHBoxLayout();
        grid().addLayout(fields, 0, 1, 1, 2);
        for (int axis = 0; axis < 3; ++axis) {
            auto* field = fields_.at(axis) = new QLineEdit(this);
            name(field, std::array{"", " y", " z"}.at(axis));
            field->setPlaceholderText(QString("xyz").at(axis));
            field->setFixedWidth(7 * fontMetrics().height() / 2);
            fields->addWidget(field);
            connect(field, &QLineEdit::editingFinished, this, [this, field, axis] {
                if (field->isModified()) {
                    field->setModified(false);
                    sendResultOf([&] { return valueWith(axis, field->text().trimmed()); });
                }
            });
        }
    }

    void present(const EditorState& state) override {
        Row::present(state);
        const auto* point = std::get_if<Numbers>(&state.value);
        point_ = point != nullptr ? *point : Numbers(3);
        for (int axis = 0; axis < 3; ++axis) {
            const QString text = point != nullptr ? qt(numberText(point_.at(axis), 5)) : "";
            if (auto* field = fields_.at(axis); !field->isModified() && field->text() != text) {
                field->setText(text);
                field->setCursorPosition(0);
            }
        }
    }

private:
    [[nodiscard]] Value valueWith(int axis, QString text) const {
        if (text.isEmpty() || text.count(',') > 1) {
            return text.isEmpty() ? Value() : parseValue(parameter(), text.toStdString());
        }
        std::vector<std::string> words;
        std::ranges::transform(point_, std::back_inserter(words), [](double number) { return numberText(number, 15); });
        words.at(axis) = text.replace(',', '.').toStdString();
        return parseValue(parameter(), join(words, ","));
    }

    std::array<QLineEdit*, 3> fields_{};
    Numbers point_{0, 0, 0};
};

/// Seeds, markers or edits, one to a row under their text. Choosing one goes to its place.
class PlacesRow : public TextRow {
public:
    PlacesRow(const Parameter& row, Send send, QWidget* parent)
        : TextRow(row, std::move(send), parent), list_(new QListWidget(this)) {
        name(list_, " list");
        list_->setHorizontalScrollBarPolicy(Qt::ScrollBarAlwaysOff);
        list_->setContextMenuPolicy(Qt::ActionsContextMenu);
        list_->addAction("Remove this entry", QKeySequence("Ctrl+Del"), this, [this] { removeCurrent(); })
            ->setShortcutContext(Qt::WidgetShortcut);
        grid().addWidget(list_, 1, 0, 1, 4);
        const auto go = [this] {
            const auto place = placePattern().match(entries_.value(list_->currentRow()));
            if (const auto numbers = parseNumbers(place.captured().toStdString()); numbers && numbers->size() == 3) {
                goTo(pointOf(*numbers));
            }
        };
        connect(list_, &QListWidget::currentRowChanged, this, go);
        connect(list_, &QListWidget::clicked, this, go);
    }

    void present(const EditorState& state) override {
        constexpr int mostRows = 6;
        TextRow::present(state);
        if (std::exchange(value_, state.value) != state.value) {
            entries_ = entriesOf(value_);
            const QSignalBlocker blocker(list_);
            list_->clear();
            for (const auto& entry : entries_) {
                list_->addItem(readable(entry));
            }
            list_->setFixedHeight(std::min(list_->count(), mostRows) * std::max(list_->sizeHintForRow(0), 0) + 4);
        }
        list_->setVisible(!entries_.isEmpty());
    }

private:
    static const QRegularExpression& placePattern() {
        static const QRegularExpression pattern(R"((-?\d[-+.e\d]*),(-?\d[-+.e\d]*),(-?\d[-+.e\d]*))");
        return pattern;
    }

    static QString readable(const QString& entry) {
        QString text;
        qsizetype done = 0;
        for (const auto& place : placePattern().globalMatch(entry)) {
            const auto part = [&](int axis) { return QString::number(place.captured(axis).toDouble(), 'g', 4); };
            text +=
                entry.mid(done, place.capturedStart() - done) + QString("(%1, %2, %3)").arg(part(1), part(2), part(3));
            done = place.capturedEnd();
        }
        return (text + entry.mid(done)).replace("),", ")  ");
    }

    /// None for so many that nobody would look through them.
    [[nodiscard]] QStringList entriesOf(const Value& value) const {
        constexpr std::size_t mostEntries = 500;
        const auto* numbers = std::get_if<Numbers>(&value);
        if (numbers == nullptr) {
            const auto entries = qt(valueText(value)).split(';', Qt::SkipEmptyParts);
            return std::cmp_less_equal(entries.size(), mostEntries) ? entries : QStringList();
        }
        QStringList entries;
        const int size = parameter().groupSize;
        for (auto first = numbers->begin(); numbers->size() <= mostEntries * size && first != numbers->end();
             first += size) {
            entries.append(qt(valueText(Numbers(first, first + size))));
        }
        return entries;
    }

    void removeCurrent() {
        if (auto left = entries_; list_->currentRow() >= 0) {
            left.removeAt(list_->currentRow());
            const auto text = left.join(parameter().type == ValueType::List ? ',' : ';').trimmed().toStdString();
            sendResultOf([&] { return text.empty() ? Value() : parseValue(parameter(), text); });
        }
    }

    QListWidget* list_;
    Value value_;
    QStringList entries_;
};

} // namespace

Editor* makePlaceEditor(const Parameter& parameter, const Editor::Send& send, QWidget* parent) {
    if (parameter.type == ValueType::Point) {
        return new PointRow(parameter, send, parent);
    }
    const bool listsPlaces =
        parameter.transformed != nullptr &&
        (parameter.type == ValueType::Text || (parameter.type == ValueType::List && parameter.groupSize <= 6));
    return listsPlaces ? new PlacesRow(parameter, send, parent) : nullptr;
}

} // namespace voxloom::ui
