#include "core/scene/Stacking.h"

namespace voxloom {

std::vector<LayerId> stackOf(const Scene& scene) {
    std::vector<LayerId> stack;
    for (const auto& layer : scene.layers) {
        if (layer.parent == 0 && layer.appearance.has("stacking")) {
            stack.push_back(layer.id);
        }
    }
    std::ranges::stable_sort(stack, {}, [&](LayerId layer) {
        const Parameters& appearance = scene.at(layer).appearance;
        return appearance.isSet("stacking") ? appearance.number("stacking") : std::numeric_limits<double>::infinity();
    });
    return stack;
}

void restack(Scene& scene, LayerId layer, std::ptrdiff_t place) {
    auto stack = stackOf(scene);
    if (std::erase(stack, layer) > 0) {
        stack.insert(stack.begin() + std::clamp<std::ptrdiff_t>(place, 0, std::ssize(stack)), layer);
        for (std::size_t number = 0; number < stack.size(); ++number) {
            scene.at(stack[number]).appearance.set("stacking", static_cast<double>(number));
        }
    }
}

} // namespace voxloom
