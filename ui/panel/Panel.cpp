#include "ui/panel/Panel.h"

#include "core/base/Text.h"
#include "core/scene/Dependencies.h"
#include "ui/QtText.h"
#include "ui/Theme.h"
#include "ui/panel/NetworkSummary.h"
#include "ui/panel/PatchView.h"
#include "ui/tables/ProfilePlot.h"
#include "ui/window/Messages.h"

#include <QCoreApplication>
#include <QGuiApplication>
#include <QLabel>
#include <QPushButton>
#include <QVBoxLayout>

namespace voxloom::ui {
namespace {

QWidget* makeColumn(QWidget* parent, int margin = 0) {
    auto* column = new QWidget(parent);
    auto* layout = new QVBoxLayout(column);
    layout->setContentsMargins(margin, margin, margin, margin);
    layout->setSpacing(2);
    return column;
}

QLabel* addLabel(QWidget& page, const char* name, Qt::TextFormat format) {
    auto* label = new QLabel(&page);
    label->setObjectName(name);
    applyStyleSheet(*label);
    label->setTextFormat(format);
    label->setWordWrap(true);
    label->setTextInteractionFlags(Qt::TextSelectableByMouse);
    // A long path in it must not widen the panel.
    label->setSizePolicy(QSizePolicy::Ignored, QSizePolicy::Preferred);
    label->setContentsMargins(0, 2, 0, 6);
    page.layout()->addWidget(label);
    return label;
}

QString paragraph(const std::string& text, bool stressed) {
    return (stressed ? "<p style='color:" + QGuiApplication::palette().brightText().color().name() + "'>" : "<p>") +
           qt(text).toHtmlEscaped() + "</p>";
}

QString tableOf(const CountTable& table) {
    QString rows;
    for (const auto& [words, count] : table.rows) {
        if (count > 0) {
            rows += "<tr><td width='56' align='right'>" + qt(countText(count)) + "</td><td>&nbsp; " + qt(words) +
                    "</td></tr>";
        }
    }
    return rows.isEmpty() ? ""
                          : "<table style='margin-top:4px'><tr><td colspan='2'>" + qt(table.title) + "</td></tr>" +
                                rows + "</table>";
}

void plotResiduals(const std::vector<double>& residuals, ProfilePlot& plot) {
    plot.setVisible(residuals.size() > 1);
    if (residuals.size() > 1) {
        std::vector<Spread> logarithms(residuals.size());
        std::ranges::transform(residuals, logarithms.begin(),
                               [](double residual) { return Spread{std::log10(std::max(residual, 1e-12))}; });
        plot.plot(qt("log₁₀ of the residual, now " + numberText(100 * residuals.back(), 3) + "%"), logarithms,
                  {"1", countText(residuals.size())}, "iteration");
    }
}

} // namespace

QString summaryOf(const Layer& layer, const LayerStatus& status) {
    if (!status.problem.empty()) {
        return paragraph(inWindowWords(status.problem, &layer).toStdString(), true);
    }
    QString text;
    for (const auto* notes : {&status.notes, &status.inputNotes}) {
        for (const auto& note : *notes) {
            text += paragraph(inWindowWords(note.text, &layer).toStdString(),
                              note.isWarning || (!layer.hasVoxels() && notes == &status.notes));
        }
    }
    text += status.summary.empty() ? "" : paragraph(status.summary, false);
    for (const auto& table : status.counts) {
        text += tableOf(table);
    }
    if (status.network) {
        text += networkSummaryOf(layer, *status.network);
    } else if (layer.hasVoxels() && status.grid) {
        const auto shape = status.grid->shape;
        const auto spacing = status.grid->spacing();
        text +=
            paragraph(join({numberText(shape.x), numberText(shape.y), numberText(shape.z)}, " × ") + " voxels of " +
                          join({numberText(spacing.x, 3), numberText(spacing.y, 3), numberText(spacing.z, 3)}, " × ") +
                          " " + status.grid->unit,
                      false);
    }
    return text;
}

Panel::Panel(Workspace& workspace, QWidget* parent) : QScrollArea(parent), workspace_(&workspace) {
    setWidgetResizable(true);
    setFrameShape(NoFrame);
    setHorizontalScrollBarPolicy(Qt::ScrollBarAlwaysOff);
    setMinimumWidth(22 * fontMetrics().height());
}

Panel::Fold Panel::makeFold(const std::string& title, QWidget& page) {
    Fold fold{makeColumn(&page), nullptr};
    fold.content = makeColumn(fold.whole);
    auto* button = fold.button = new QPushButton(fold.whole);
    button->setObjectName("fold");
    applyStyleSheet(*button);
    button->setAccessibleName(qt(title));
    button->setFlat(true);
    fold.whole->layout()->addWidget(button);
    fold.whole->layout()->addWidget(fold.content);
    page.layout()->addWidget(fold.whole);
    const auto present = [this, title, button, content = fold.content] {
        button->setText((unfolded_.contains(title) ? "▾  " : "▸  ") + qt(title));
        content->setVisible(unfolded_.contains(title));
    };
    present();
    connect(button, &QPushButton::clicked, this, [this, title, present] {
        if (unfolded_.erase(title) == 0) {
            unfolded_.insert(title);
        }
        present();
    });
    return fold;
}

void Panel::addRows(Target target, ParameterTable table, QWidget& page) {
    for (const auto& parameter : table) {
        if (parameter.label.empty()) {
            continue;
        }
        if (!folds_.contains(parameter.section)) {
            folds_[parameter.section] = makeFold(parameter.section, page);
        }
        QWidget* content = folds_.at(parameter.section).content;
        const Row row{&parameter, target, nullptr};
        auto* editor = makeEditor(parameter, [this, row](const auto& value) { send(row, value); }, content);
        editor->goTo = [this](glm::dvec3 place) { workspace_->edit([&](Scene& scene) { scene.cursor = place; }); };
        content->layout()->addWidget(editor);
        rows_.push_back({&parameter, target, editor});
    }
}

void Panel::rebuild(const Layer* layer) {
    rows_.clear();
    folds_.clear();
    auto* page = makeColumn(nullptr, 10);
    title_ = addLabel(*page, "title", Qt::PlainText);
    auto* main = makeColumn(page);
    page->layout()->addWidget(main);
    folds_[""] = {main, main};
    if (layer != nullptr) {
        addRows(Target::Recipe, layer->recipe.table(), *page);
        addRows(Target::Appearance, layer->appearance.table(), *page);
        addRows(Target::View, workspace_->scene().view.table(), *page);
        addRows(Target::Film, workspace_->scene().film.table(), *page);
    }
    patches_ = new PatchView(page);
    page->layout()->addWidget(patches_);
    residuals_ = new ProfilePlot(page, "");
    residuals_->setObjectName("residuals");
    residuals_->hide();
    // Above the folds, where it is in view while the method runs.
    qobject_cast<QVBoxLayout*>(page->layout())->insertWidget(page->layout()->indexOf(main) + 1, residuals_);
    // It comes last, so that the controls hold still while its height changes.
    summary_ = addLabel(*page, "summary", Qt::RichText);
    qobject_cast<QVBoxLayout*>(page->layout())->addStretch();
    if (auto* earlier = takeWidget()) {
        earlier->deleteLater();
    }
    setWidget(page);
}

template <class AnyScene>
auto& Panel::valuesOf(AnyScene& scene, Target target) const {
    return *std::array{&scene.at(layer_).recipe, &scene.at(layer_).appearance, &scene.view, &scene.film}.at(
        static_cast<std::size_t>(target));
}

void Panel::send(const Row& row, const std::function<Value()>& value) {
    try {
        workspace_->edit([&](Scene& scene) {
            if (scene.find(layer_) != nullptr) {
                valuesOf(scene, row.target).set(row.parameter->name, value());
            }
        });
    } catch (const InputError& error) {
        emit refused(QString(error.what()).replace(qt("--" + row.parameter->name), qt(row.parameter->label)));
        refresh();
    }
}

ImageChoices Panel::imagesAtHand() const {
    ImageChoices images;
    const Scene& scene = workspace_->scene();
    const Layer& own = scene.at(layer_);
    if (recipeOf(scene, own).scan) {
        for (const auto* map : {"fa", "md", "ad", "rd", "gfa", "b0", "wm", "5tt", "mask"}) {
            images.emplace_back(map, map);
        }
    }
    // A region is a part of its lines, which no layer that is made from them can be an input of.
    const Layer* reader = own.isRoi() ? &scene.at(own.parent) : &own;
    for (const auto& layer : scene.layers) {
        if (layer.amountsToImage() && layer.kind() != DataKind::DiffusionModel &&
            std::ranges::count(sourcesOf(scene, layer), reader) == 0) {
            images.emplace_back(referenceTo(layer.id), layer.name);
        }
    }
    return images;
}

void Panel::present(const Row& row, const Layer& layer, const Parameters& view, const ImageChoices& images) {
    const Parameter& parameter = *row.parameter;
    const LayerStatus& status = workspace_->status(layer.id);
    const Parameters& own = valuesOf(workspace_->scene(), row.target);
    const Parameters& known =
        row.target == Target::View ? view : (row.target == Target::Appearance ? status.appearance : status.recipe);
    const Parameters& decided = known.table().data() == own.table().data() ? known : own;
    // A word in place of a number shows as the number that it has come to.
    const bool isWord =
        parameter.type == ValueType::Number && std::holds_alternative<std::string>(own.get(parameter.name));
    EditorState state{(own.isSet(parameter.name) && !isWord ? own : decided).get(parameter.name),
                      own.isSet(parameter.name),
                      parameter.slider,
                      parameter.unit,
                      images,
                      status.segments ? status.segments->threshold : std::nullopt};
    state.extent = workspace_->status(layer.parent).grid.value_or(Grid{}).shape;
    if (parameter.type == ValueType::Curve) {
        state.histogram = status.histogram;
    }
    if (const auto grid = status.grid && (layer.parent != 0 || layer.hasNetwork()) ? status.grid : workspace_->grid();
        grid && parameter.unit == lengthUnit) {
        state.unit = grid->unit;
        state.slider = {state.slider.low * grid->smallestSpacing(), state.slider.high * grid->smallestSpacing()};
    }
    if (const auto found = status.ranges.find(parameter.name); found != status.ranges.end()) {
        state.slider = found->second;
    }
    if (parameter.isListed) {
        state.names = status.lists.contains(parameter.name) ? status.lists.at(parameter.name) : state.names;
        state.slider = {0, state.names.size() > 1 || state.isSet ? 1.0 : 0.0};
    }
    // What the data decided is out of date once the layer has failed, and the control that mends it must show.
    const bool applies = decided.applies(parameter) || (!status.problem.empty() && own.applies(parameter));
    row.editor->setVisible(applies && state.slider.high > state.slider.low);
    row.editor->present(state);
}

QWidget* Panel::reveal(const std::string& parameter) {
    refresh();
    const auto row = std::ranges::find_if(
        rows_, [&](const Row& any) { return any.target == Target::Recipe && any.parameter->name == parameter; });
    if (row == rows_.end()) {
        return this;
    }
    if (const Fold& fold = folds_.at(row->parameter->section); fold.button != nullptr && fold.content->isHidden()) {
        fold.button->click();
    }
    // The page takes its new height only as it is laid out.
    QCoreApplication::sendPostedEvents(nullptr, QEvent::LayoutRequest);
    ensureWidgetVisible(row->editor);
    return row->editor->findChild<QWidget*>(qt(parameter));
}

void Panel::refresh() {
    const Scene& scene = workspace_->scene();
    const Layer* layer = scene.find(scene.selected);
    if (std::exchange(layer_, scene.selected) != scene.selected) {
        rebuild(layer);
    }
    if (layer == nullptr) {
        return;
    }
    title_->setText(qt(layer->name));
    summary_->setText(summaryOf(*layer, workspace_->status(layer->id)));
    patches_->present(workspace_->status(layer->id));
    plotResiduals(workspace_->status(layer->id).residuals, *residuals_);
    const bool namesImages =
        std::ranges::any_of(rows_, [](const Row& row) { return row.parameter->type == ValueType::Image; });
    const auto images = namesImages ? imagesAtHand() : ImageChoices();
    const auto view = workspace_->view();
    std::set<std::string> inUse;
    for (const auto& row : rows_) {
        present(row, *layer, view, images);
        if (!row.editor->isHidden()) {
            inUse.insert(row.parameter->section);
        }
    }
    for (const auto& [section, fold] : folds_) {
        fold.whole->setVisible(inUse.contains(section));
    }
}

} // namespace voxloom::ui
