#include "ui/tools/segment/MarkerEdits.h"

#include "core/segment/Markers.h"

namespace voxloom {

double markerNumberAt(const Layer& segments, glm::dvec3 point) {
    double highest = 0;
    double under = 0;
    for (const auto& ball : segment::ballsIn(segments.recipe.numbers("paint"))) {
        highest = std::max(highest, ball.number);
        under = ball.touches(point, 0) ? ball.number : under;
    }
    return under > 0 ? under : highest + 1;
}

void paintMarker(Layer& segments, glm::dvec3 from, glm::dvec3 to, double radius, double number) {
    auto balls = segments.recipe.numbers("paint");
    const int steps = from == to ? 1 : static_cast<int>(std::min(std::ceil(glm::distance(from, to) / radius), 500.0));
    for (int step = 1; step <= steps; ++step) {
        segment::Ball{glm::mix(from, to, static_cast<double>(step) / steps), radius, number}.appendTo(balls);
    }
    segments.recipe.set("paint", balls);
}

void eraseMarkers(Layer& segments, glm::dvec3 centre, double radius) {
    Numbers kept;
    for (const auto& ball : segment::ballsIn(segments.recipe.numbers("paint"))) {
        if (!ball.touches(centre, radius)) {
            ball.appendTo(kept);
        }
    }
    segments.recipe.set("paint", kept);
}

} // namespace voxloom
