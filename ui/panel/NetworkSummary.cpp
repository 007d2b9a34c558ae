#include "ui/panel/NetworkSummary.h"

#include "core/base/Text.h"
#include "core/data/Colours.h"
#include "ui/QtText.h"

#include <QColor>

namespace voxloom::ui {

QString networkSummaryOf(const Layer& layer, const NetworkOutcome& outcome) {
    const auto& [network, branches, pieces, loops, ends, doubts] = *outcome.whole;
    if (network.nodes.empty()) {
        return layer.file.empty() ? "<p>Click a tube, in a slice or in 3D, to trace all that is connected "
                                    "with it. Or tick Whole volume.</p>"
                                  : "";
    }
    QString rows;
    for (const auto& kind : endKinds) {
        if (const auto count = ends.at(static_cast<std::size_t>(kind.stop)); count > 0) {
            rows +=
                QString(
                    "<tr><td width='44' align='right'>%1</td><td>&nbsp; <span style='color:%2'>●</span> %3</td></tr>")
                    .arg(qt(countText(count)), QColor::fromRgbF(kind.colour.r, kind.colour.g, kind.colour.b).name(),
                         kind.words);
        }
    }
    return "<p>" + qt(countText(branches.size(), "branch")) + " in " + qt(countText(pieces, "piece")) + ", with " +
           qt(countText(loops, "loop")) +
           (layer.file.empty() ? (outcome.dark ? ". The tubes are dark" : ". The tubes are bright") : "") + ".</p>" +
           (rows.isEmpty() ? "" : "<table><tr><td colspan='2'>Why the ends stopped</td></tr>" + rows + "</table>");
}

} // namespace voxloom::ui
