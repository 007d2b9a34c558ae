#include "ui/tables/NetworkPlot.h"

#include "core/base/Text.h"
#include "core/data/network/Morphometry.h"
#include "ui/QtText.h"

#include <QComboBox>
#include <QVBoxLayout>

namespace voxloom::ui {
namespace {

enum class NetworkPlotKind : std::uint8_t { Sholl, Profile, Radii };

/// Values at even distances from zero to `span`.
struct NetworkCurve {
    std::string title;
    std::vector<Spread> values;
    double span = 0;
};

NetworkCurve curveOf(std::string title, const Series& series, double first) {
    NetworkCurve curve{std::move(title), {{first}}, series.step * static_cast<double>(series.values.size())};
    std::ranges::transform(series.values, std::back_inserter(curve.values), [](double value) { return Spread{value}; });
    return curve;
}

NetworkCurve curveOf(const RadiusProfile& profile, const std::string& unit) {
    constexpr int samples = 400;
    if (profile.medianRadius <= 0) {
        return {};
    }
    const auto& places = profile.places;
    const auto& narrowest = places[profile.narrowest];
    NetworkCurve curve{.title = "Radius, least " + numberText(narrowest.radius, 3) + " at " +
                                numberText(narrowest.distance, 3) + " " + unit,
                       .span = places.back().distance};
    for (int sample = 0; sample <= samples; ++sample) {
        const double distance = curve.span * sample / samples;
        const auto& after = *std::ranges::lower_bound(places.begin() + 1, places.end() - 1, distance, {},
                                                      &RadiusProfile::Place::distance);
        const auto& before = *(&after - 1);
        const double share = (distance - before.distance) / std::max(after.distance - before.distance, 1e-300);
        curve.values.push_back({std::lerp(before.radius, after.radius, std::clamp(share, 0.0, 1.0))});
    }
    return curve;
}

/// For the piece that has the selected point, or else for the first.
NetworkCurve curveOf(const Network& network, NetworkPlotKind kind, const Numbers& selected, const Grid& grid) {
    if (kind == NetworkPlotKind::Radii) {
        return curveOf("Length at each radius, " + grid.unit, lengthsByRadius(network), 0);
    }
    const int node =
        selected.empty() ? -1 : network.spotNear(pointOf(selected), 4 * grid.smallestSpacing()).value_or(Spot{-1}).node;
    for (const auto& piece : network.pieces()) {
        if (node >= 0 && std::ranges::count(piece, node) == 0) {
            continue;
        }
        if (kind == NetworkPlotKind::Sholl) {
            return curveOf("Crossings by distance from the root", shollOf(network, piece), 0);
        }
        return curveOf(profileAlong(network, network.shortestWay(piece.front(), node)), grid.unit);
    }
    return {};
}

} // namespace

NetworkPlot::NetworkPlot(Viewport& viewport, QWidget* parent)
    : QWidget(parent), workspace_(&viewport.viewer()->workspace()), kind_(new QComboBox(this)),
      plot_(new ProfilePlot(this, "There is nothing to plot yet.")), background_(this) {
    kind_->setObjectName("network plot kind");
    kind_->setAccessibleName("Plot");
    kind_->addItems({"Sholl analysis", "Radius from the root to the selected place", "Distribution of radii"});
    kind_->setSizeAdjustPolicy(QComboBox::AdjustToMinimumContentsLengthWithIcon);
    plot_->setObjectName("network plot");
    auto* layout = new QVBoxLayout(this);
    layout->setContentsMargins(0, 0, 0, 0);
    layout->setSpacing(0);
    layout->addWidget(kind_);
    layout->addWidget(plot_, 1);
    connect(kind_, &QComboBox::currentIndexChanged, this, &NetworkPlot::follow);
    connect(&viewport, &Viewport::changed, this, &NetworkPlot::follow);
}

void NetworkPlot::follow() {
    const Layer* layer = workspace_->scene().currentNetwork();
    const LayerStatus& status = workspace_->status(layer != nullptr ? layer->id : 0);
    const decltype(shown_) wanted{status.network ? status.network->whole : nullptr,
                                  layer != nullptr ? layer->appearance.numbers("selected") : Numbers(),
                                  kind_->currentIndex()};
    if (background_.isBusy() || std::exchange(shown_, wanted) == wanted) {
        return;
    }
    background_.run([this, wanted, grid = status.grid.value_or(Grid())] {
        const auto& [whole, selected, kind] = wanted;
        const auto curve =
            whole ? curveOf(whole->network, static_cast<NetworkPlotKind>(kind), selected, grid) : NetworkCurve();
        return [this, curve, unit = grid.unit] {
            plot_->plot(qt(curve.title), curve.values.size() > 1 ? curve.values : std::vector<Spread>(),
                        {"0", numberText(curve.span, 3) + " " + unit}, numberText(curve.span / 2, 3));
            follow();
        };
    });
}

} // namespace voxloom::ui
