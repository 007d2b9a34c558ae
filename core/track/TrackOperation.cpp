#include "core/base/Text.h"
#include "core/compute/BatchSizer.h"
#include "core/io/streamlines/StreamlineFile.h"
#include "core/track/LinesTask.h"
#include "core/track/Tables.h"

#include <future>

namespace voxloom {
namespace track {
namespace {

CountTable countsOf(const std::string& title, const std::vector<Reason>& reasons) {
    CountTable table{title};
    for (const auto& reason : reasons) {
        table.rows.emplace_back(reason.words, reason.count);
    }
    return table;
}

class TrackTask : public LinesTask {
public:
    void run(Job& job) override {
        auto regions = regionsOf(job);
        auto request = stagesOf(job).request(job.recipe.scan.value(), job.recipe.parameters, {});
        const bool streams = job.viewing.demand == Demand::Files;
        // Regions filter the finished lines, so that moving one tracks nothing, unless a number of lines must pass.
        if (streams || job.recipe.parameters.number("select") > 0) {
            std::swap(request.regions, regions);
        }
        Result& result = job.result;
        result.used = result.recipe = request.parameters;
        result.grid = request.model->support.grid();
        if (!tracker_) {
            tracker_.emplace(job.backend, job.deviceImages());
            batchSizer_ = BatchSizer(*job.backend.device);
        }
        if (request != tracker_->request()) {
            tracker_->restart(std::move(request), job.viewing.output != nullptr ? job.viewing.output->shard : Shard{});
            store(job).clear();
            batchSizer_.reset();
            result.milliseconds = 0;
        }
        if (streams) {
            return;
        }
        chooseMap(job);
        while (job.step([&] { return advance(job, regions); })) {
            job.progress("Tracking", tracker_->fractionDone());
        }
    }

    HostData fetch(Job& job, Fetch /*part*/) override {
        Streamlines all{.reference = job.result.grid};
        store(job).download(all, std::bind_front(&Job::download, &job));
        auto lines = job.result.lines == all.count() ? std::move(all) : all.subset(selectedLines(job));
        return {.grid = job.result.grid.value(), .lines = std::make_shared<const Streamlines>(std::move(lines))};
    }

    void write(Job& job, Export& output) override {
        if (job.viewing.demand == Demand::Files) {
            stream(job, *io::openStreamlineWriter(output.file("output"), {job.result.grid.value(), output.provenance}));
            job.result.lines = tracker_->tally().kept();
        } else {
            Task::write(job, output);
        }
        summarise(job.result, output);
    }

private:
    void trackBatch(Job& job, std::uint64_t mostSeeds) {
        batchSizer_.run(job.stepMilliseconds(),
                        [&](std::uint64_t seeds) { return tracker_->advance(std::min(seeds, mostSeeds), store(job)); });
    }

    bool advance(Job& job, const std::vector<Roi>& regions) {
        const Stopwatch stopwatch;
        Result& result = job.result;
        const bool tracks = !tracker_->isDone();
        while (!tracker_->isDone() && stopwatch.milliseconds() <= job.stepMilliseconds() / 2) {
            trackBatch(job, std::numeric_limits<std::uint64_t>::max());
        }
        if (filter(job, regions, {0}) || tracks) {
            result.milliseconds = stopwatch.milliseconds() + (tracks ? result.milliseconds : 0);
        }
        const Tally& tally = tracker_->tally();
        auto rejections = rejectionsOf(tally);
        rejections.push_back({"", "fail the regions", store(job).count() - result.lines});
        result.summary = countText(result.lines) + " lines from " + countText(tally.seeds) + " seeds";
        result.counts = {countsOf("Rejected", rejections), countsOf("Why the ends stopped", stopsOf(tally))};
        result.notes.clear();
        if (result.lines == 0 && tracker_->isDone() && job.isShown()) {
            result.notes.push_back({whyEmpty(tally)});
        }
        result.shownLines.value().meanLength = static_cast<double>(tally.points) /
                                               std::max(static_cast<double>(tally.kept()), 1.0) *
                                               result.recipe.number("step");
        return !tracker_->isDone();
    }

    /// One batch is written while the next is tracked.
    void stream(Job& job, io::StreamlineWriter& writer) {
        std::array<Streamlines, 2> batches;
        std::future<void> writing;
        const auto finishWriting = [&] {
            if (writing.valid()) {
                job.timed("write", [&] { writing.get(); });
            }
        };
        for (std::size_t round = 0; !tracker_->isDone(); ++round) {
            job.progress("Tracking", tracker_->fractionDone());
            auto& batch = batches.at(round % 2);
            job.timed("track", [&] {
                store(job).clear();
                trackBatch(job, 1U << 17U);
                job.backend.device->finish();
            });
            job.timed("copy", [&] { store(job).download(batch); });
            finishWriting();
            writing = std::async(std::launch::async, [&writer, &batch] { writer.append(batch); });
        }
        finishWriting();
        job.timed("write", [&] { writer.commit(); });
    }

    void summarise(const Result& result, Export& output) const {
        const Tally& tally = tracker_->tally();
        output.report = {{"count", result.lines}, {"points", tally.points}, {"seeds", tally.seeds}};
        output.messages.push_back("Wrote " + countText(result.lines) + " lines from " + countText(tally.seeds) +
                                  " seeds to " + output.file("output").string() + ".");
        for (const auto& [key, title, reasons] :
             {std::tuple{"rejected/", "Rejected: ", rejectionsOf(tally)}, {"stopped/", "Ends: ", stopsOf(tally)}}) {
            std::vector<std::string> pieces;
            for (const auto& reason : reasons) {
                output.report.emplace_back(key + reason.key, reason.count);
                if (reason.count > 0) {
                    pieces.push_back(countText(reason.count) + " " + reason.words);
                }
            }
            if (!pieces.empty()) {
                output.messages.push_back(title + join(pieces, "; ") + ".");
            }
        }
        if (result.lines == 0) {
            output.messages.push_back(whyEmpty(tally));
        } else if (static_cast<double>(tally.kept()) < result.used.number("select")) {
            output.messages.push_back("Warning: the seeds ran out before " + result.used.text("select") +
                                      " lines were kept. Raise --seeds.");
        }
    }

    std::optional<Tracker> tracker_;
    BatchSizer batchSizer_;
};

void checkTracking(Parameters& recipe, const Export& output) {
    if (output.shard.count > 1 && recipe.number("select") > 0) {
        throw InputError("--select cannot be shared out, as it counts the lines of all the seeds before. Give "
                         "--seeds with --shard.");
    }
    // Opened and dropped now, so that a name that cannot be written is refused before the fit.
    std::ignore = io::openStreamlineWriter(output.file("output"), {Grid{{1, 1, 1}}, {}});
}

} // namespace
} // namespace track

Operation trackOperation() {
    return {
        .name = "track",
        .input = DataKind::DiffusionModel,
        .output = DataKind::Streamlines,
        .parameters = track::trackParameters(),
        .makeTask = taskOf<track::TrackTask>,
        .command = {.summary = "Track streamlines in a diffusion scan or an FOD image.",
                    .options = {{"INPUT", "The scan or the FOD.", CommandOption::Input, true},
                                {"-o,--output", "The lines: .tck, .trk, .trx or .vtp.", CommandOption::Output, true}},
                    .shardItems = "seeds",
                    .complete = track::checkTracking}};
}

} // namespace voxloom
