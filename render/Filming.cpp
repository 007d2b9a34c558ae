#include "render/Filming.h"

#include "core/base/Text.h"
#include "core/base/Version.h"

#include <utility>

namespace voxloom::render {

Framing framingOf(Viewer& viewer, bool isMovie) {
    const Scene& scene = viewer.workspace().scene();
    const CameraLayout cameraLayout = viewer.cameraLayout();
    Framing framing{.backdrop = scene.film.choice<Backdrop>("background"), .hasHandles = scene.film.flag("handles")};
    if (scene.film.isSet("view") && scene.film.text("view") != "layout") {
        framing.view = scene.film.choice<View>("view");
    } else if (isMovie && !scene.film.isSet("view")) {
        framing.view = motionOf(scene) == Motion::Sweep ? View::Axial : View::Space;
    }
    framing.size = isMovie ? glm::ivec2(1920, 1080) : glm::min(2 * cameraLayout.size, 16384);
    if (scene.film.isSet("size")) {
        const auto sides =
            parseNumbers(join(split(lowerCase(scene.film.text("size")), "x×, "), ",")).value_or(Numbers{});
        if (sides.size() != 2 || !std::ranges::all_of(sides, [](double side) {
                return side >= 16 && side <= 16384 && side == std::floor(side);
            })) {
            throw InputError("--size must be WIDTHxHEIGHT, each from 16 to 16384, not '" + scene.film.text("size") +
                             "'.");
        }
        framing.size = {sides[0], sides[1]};
    }
    return framing;
}

io::Provenance provenanceOfPictures(const Scene& scene) {
    auto provenance = scene.film.asText();
    provenance["voxloom_version"] = version;
    for (const auto& layer : scene.layers) {
        auto words = split(layer.recipe.keyUpTo(Stage::Appearance), "\n");
        words.insert(words.begin(), layer.file.filename().string());
        // Painted markers and the like can run to any length.
        provenance["layer " + layer.name] = std::string(trimmed(join(words, " ").substr(0, 1000)));
    }
    return provenance;
}

Filming::Filming(Viewer& viewer)
    : viewer_(&viewer), start_{viewer.workspace().scene(), viewer.cameraLayout()}, framing_(framingOf(viewer, true)),
      bounds_(viewer.drawList().focus) {
    stage(0);
}

Filming::~Filming() {
    viewer_->workspace().stage(start_.scene);
    viewer_->holdCameras(start_.cameraLayout);
}

void Filming::stage(int frame) {
    staged_ = frame;
    const View view = framing_.view.value_or(View::Space);
    Moment moment = frameOf(start_, frame, bounds_, numberOf(view == View::Space ? View::Axial : view));
    viewer_->workspace().stage(std::move(moment.scene));
    viewer_->holdCameras(moment.cameraLayout);
}

void Filming::renderFrame(MovieFile& movie) {
    if (const auto earlier = std::exchange(lastShot_, viewer_->startFigure(framing_))) {
        movie.add(earlier());
    }
    for (const auto& layer : viewer_->workspace().scene().layers) {
        if (const auto& problem = viewer_->workspace().status(layer.id).problem; layer.visible && !problem.empty()) {
            throw InputError("The layer " + layer.name + " fails in a frame of the movie. " + problem);
        }
    }
    if (staged_ + 1 == frameCount()) {
        movie.add(std::exchange(lastShot_, {})());
    }
}

} // namespace voxloom::render
