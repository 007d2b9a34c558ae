#include "app/EngineCommand.h"
#include "app/ProjectOptions.h"
#include "core/base/Text.h"
#include "render/Filming.h"
#include "render/MovieFile.h"
#include "render/gl/OffscreenContext.h"

#include <set>

namespace voxloom::app {
namespace {

using namespace render;

class RenderCommand : public EngineCommand {
public:
    RenderCommand()
        : EngineCommand(
              "render",
              "Make a project's figure or movie, with no display. What is not given is as the project has it.") {
        auto own = project_.options();
        own.push_back(
            {"-o,--output",
             "A figure, as .png or .tif; or a movie, as .mp4, .webm, .gif or numbered pictures such as frame_####.png.",
             &output_, true});
        own.push_back({"--at", "For a figure, the time in the timeline that it shows, in seconds.", &time_});
        options.insert(options.begin(), own.begin(), own.end());
        parameters.push_back(&film_);
    }

private:
    void compute(const Backend& backend, nlohmann::ordered_json& report) override {
        const bool isMovie = isMovieName(output_);
        if (!isMovie) {
            requirePictureFormat(output_);
        }
        Project project = prepared();
        addInputsOf(project);
        std::set<Path> outputs;
        for (int frame = 0; frame < (isMovie ? frameCountOf(project.scene) : 1); ++frame) {
            outputs.insert(isMovie ? fileOfFrame(output_, frame) : Path(output_));
        }
        requireOutputs({outputs.begin(), outputs.end()});
        const OffscreenContext context;
        Viewer viewer(OffscreenContext::loader(), backend.device->isCuda() ? ComputePath::Interop : ComputePath::Cpu);
        const CameraLayout cameraLayout = project.cameraLayout.value_or(CameraLayout{});
        viewer.resize(cameraLayout.size, cameraLayout.pixelRatio);
        viewer.workspace().replace(project.scene);
        if (project.cameraLayout) {
            viewer.holdCameras(cameraLayout);
        }
        timed("compute", [&] { settleOrFail(viewer.workspace(), *this); });
        report.update({{"count", 1}, {"renderer", viewer.path().glRenderer}});
        const auto origin = provenanceOfPictures(project.scene);
        if (isMovie) {
            timed("movie", [&] { report["count"] = film(viewer, origin); });
        } else {
            timed("figure", [&] { writePicture(output_, viewer.figure(framingOf(viewer, false)), origin); });
        }
        std::ranges::for_each(viewer.takeWarnings(), [this](const std::string& text) { say("Warning: " + text); });
    }

    Project prepared() {
        Project project = project_.read(say);
        for (const auto& row : film_.table()) {
            if (film_.isSet(row.name)) {
                project.scene.film.set(row.name, film_.get(row.name));
            }
        }
        film_ = project.scene.film;
        if (!time_.empty()) {
            const double seconds = parseNumber(time_).value_or(-1);
            if (std::isnan(seconds) || seconds < 0 || project.scene.keyframes.empty() || isMovieName(output_)) {
                throw InputError("--at takes a time in seconds, for a figure of a project with keyframes.");
            }
            const Moment moment = momentAt(
                {project.scene, project.cameraLayout.value_or(project.scene.keyframes.front().cameraLayout)}, seconds);
            project = {moment.scene, moment.cameraLayout};
        }
        return project;
    }

    int film(Viewer& viewer, const io::Provenance& origin) {
        Filming filming(viewer);
        MovieFile movie(output_, filming.framing().size, filming.rate(),
                        filming.framing().backdrop == Backdrop::Transparent, origin);
        for (int frame = 0; frame < filming.frameCount(); ++frame) {
            progress("Filming", static_cast<double>(frame) / filming.frameCount());
            filming.stage(frame);
            timed("draw", [&] { filming.renderFrame(movie); });
        }
        movie.commit();
        return filming.frameCount();
    }

    ProjectOptions project_;
    std::string output_;
    std::string time_;
    Parameters film_{filmParameters()};
};

} // namespace

std::unique_ptr<Command> renderCommand() {
    return std::make_unique<RenderCommand>();
}

} // namespace voxloom::app
