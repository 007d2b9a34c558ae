#include "app/EngineCommand.h"
#include "core/base/Text.h"
#include "core/compute/BatchSizer.h"
#include "core/io/streamlines/StreamlineFile.h"
#include "core/track/Tables.h"

#include <future>

namespace voxloom::app {
namespace {

class TrackCommand : public EngineCommand {
public:
    TrackCommand() : EngineCommand("track", "Track streamlines in a diffusion scan or an FOD image.") {
        options.insert(options.begin(), {{"INPUT", "The scan or the FOD.", &input_, true},
                                         {"-o,--output", "The lines: .tck, .trk, .trx or .vtp.", &output_, true}});
        addRegionOptions();
        addShardOptions("seeds");
        parameters.insert(parameters.end(), {&tracking_, &scan_});
    }

private:
    void compute(track::Stages& stages, nlohmann::ordered_json& report) override {
        if (isFinished({output_})) {
            return;
        }
        requireOutputs({output_});
        if (shard().count > 1 && tracking_.number("select") > 0) {
            throw InputError("--select cannot be shared out, as it counts the lines of all the seeds before. Give "
                             "--seeds with --shard.");
        }
        const track::Source source{input_, scan_};
        // Opened and dropped now, so that a name that cannot be written is refused before the fit.
        std::ignore = io::openStreamlineWriter(output_, {stages.scan(source)->volume->grid, {}});
        sayNotes(stages.model(source)->notes, report);
        auto request = stages.request(source, tracking_, regions(stages, &source));
        tracking_ = request.parameters;
        auto origin = provenance();
        origin["source"] = input_;
        const auto writer = io::openStreamlineWriter(output_, {request.model->support.grid(), origin});

        auto images = imagesOn(*stages.backend().device);
        track::Tracker tracker(stages.backend(), images);
        tracker.restart(std::move(request), shard());
        trackInto(*writer, tracker, stages.backend());
        summarise(tracker.tally(), report);
    }

    /// One batch is written while the next is tracked.
    void trackInto(io::StreamlineWriter& writer, track::Tracker& tracker, const Backend& backend) {
        track::LineStore store(backend);
        BatchSizer batchSizer(*backend.device);
        std::array<Streamlines, 2> batches;
        std::future<void> writing;
        const auto finishWriting = [&] {
            if (writing.valid()) {
                timed("write", [&] { writing.get(); });
            }
        };
        for (std::size_t round = 0; !tracker.isDone(); ++round) {
            progress("Tracking", tracker.fractionDone());
            auto& batch = batches.at(round % 2);
            timed("track", [&] {
                store.clear();
                batchSizer.run(250, [&](std::uint64_t seeds) {
                    return tracker.advance(std::min<std::uint64_t>(seeds, 1U << 17U), store);
                });
                backend.device->finish();
            });
            timed("copy", [&] { store.download(batch); });
            finishWriting();
            writing = std::async(std::launch::async, [&writer, &batch] { writer.append(batch); });
        }
        finishWriting();
        timed("write", [&] { writer.commit(); });
    }

    void summarise(const track::Tally& tally, nlohmann::ordered_json& report) const {
        report["count"] = tally.kept();
        report["points"] = tally.points;
        report["seeds"] = tally.seeds;
        say("Wrote " + countText(tally.kept()) + " lines from " + countText(tally.seeds) + " seeds to " + output_ +
            ".");
        for (const auto& [key, title, reasons] :
             {std::tuple{"rejected", "Rejected: ", rejectionsOf(tally)}, {"stopped", "Ends: ", stopsOf(tally)}}) {
            std::vector<std::string> pieces;
            for (const auto& reason : reasons) {
                report[key][reason.key] = reason.count;
                if (reason.count > 0) {
                    pieces.push_back(countText(reason.count) + " " + reason.words);
                }
            }
            if (!pieces.empty()) {
                say(title + join(pieces, "; ") + ".");
            }
        }
        if (tally.kept() == 0) {
            say(track::whyEmpty(tally));
        } else if (static_cast<double>(tally.kept()) < tracking_.number("select")) {
            say("Warning: the seeds ran out before " + tracking_.text("select") + " lines were kept. Raise --seeds.");
        }
    }

    std::string input_;
    std::string output_;
    Parameters tracking_{track::trackParameters()};
    Parameters scan_{track::scanParameters()};
};

} // namespace

std::unique_ptr<Command> trackCommand() {
    return std::make_unique<TrackCommand>();
}

} // namespace voxloom::app
