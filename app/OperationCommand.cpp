// The one command for all operations: its arguments become a scene of a few layers, of which one is written.

#include "app/Batch.h"
#include "app/EngineCommand.h"
#include "core/base/Text.h"
#include "core/base/Version.h"
#include "core/data/Roi.h"
#include "core/io/MemoryFiles.h"
#include "core/io/Provenance.h"
#include "core/project/Inputs.h"
#include "cuda/Cuda.h"

#include <nlohmann/json.hpp>

namespace voxloom::app {
namespace {

class OperationCommand : public EngineCommand {
public:
    OperationCommand(const Operation& operation, const CommandForm& form)
        : EngineCommand(form.name.empty() ? operation.name : form.name, form.summary), form_(&form),
          layer_(makeLayer(operation.name, operation.name)), before_(form.before), after_(form.after) {
        std::vector<Option> own;
        own.reserve(form.options.size());
        for (const auto& option : form.options) {
            own.push_back({option.names, option.help, targetOf(option), option.required,
                           option.form == CommandOption::Input || option.form == CommandOption::Inputs});
        }
        options.insert(options.begin(), own.begin(), own.end());
        if (layer_.hasLines()) {
            addRegionOptions();
        }
        if (worksInBlocks()) {
            options.push_back(
                {"--memory",
                 "The most of the host's memory that voxels take, such as 500M. A volume that needs more is "
                 "computed block by block. Default: most of what there is.",
                 &memory_});
        }
        if (const auto items = shardItems(); !items.empty()) {
            options.push_back(
                {"--shard",
                 "K/N does the Kth of N equal parts of the " + items + ", counted from 1. " +
                     (worksInBlocks() ? "The same command without it then joins them." : "convert joins the parts."),
                 &shard_});
            options.push_back({"--skip-finished",
                               "Do nothing if the output is there, and was made from these inputs with these settings.",
                               &skipsFinished_});
        }
        parameters.insert(parameters.end(), {&before_, &layer_.recipe, &after_});
        if (!operation.readsFile) {
            source_ = makeLayer(operation.input == DataKind::DiffusionModel ? "fit" : "image", "input");
            parameters.push_back(&source_->recipe);
        }
    }

    [[nodiscard]] std::vector<Path> inputs() const override {
        auto files = EngineCommand::inputs();
        for (const auto& region : regions()) {
            if (region.isSet("image")) {
                files.emplace_back(region.text("image"));
            }
        }
        return files;
    }

private:
    [[nodiscard]] bool worksInBlocks() const { return layer_.operation->needsBlocks != nullptr; }
    [[nodiscard]] std::string shardItems() const { return worksInBlocks() ? "blocks" : form_->shardItems; }

    decltype(Option::target) targetOf(const CommandOption& option) {
        switch (option.form) {
        case CommandOption::Flag: return &flags_[keyOf(option)];
        case CommandOption::Repeated:
        case CommandOption::Inputs: return &lists_[keyOf(option)];
        default: return &texts_[keyOf(option)];
        }
    }

    void addRegionOptions() {
        options.push_back(
            {"--include",
             "Keep only lines that pass through this region: a sphere X,Y,Z,R, a box X0,Y0,Z0,X1,Y1,Z1, a "
             "mask FILE, or atlas labels FILE:A,B by number, range or name. It can be repeated.",
             &regionTexts_["include"]});
        options.push_back({"--exclude", "Reject lines that pass through this region.", &regionTexts_["exclude"]});
        options.push_back({"--end", "Keep only lines with an end in this region.", &regionTexts_["end"]});
        options.push_back({"--anchor",
                           "Keep only lines that pass through this region, and measure their profile from it.",
                           &regionTexts_["anchor"]});
    }

    [[nodiscard]] std::vector<Parameters> regions() const {
        std::vector<Parameters> result;
        for (const auto& [role, texts] : regionTexts_) {
            for (const auto& text : texts) {
                result.push_back(parseRegion(role, text).set("look-up-table", layer_.recipe.get("look-up-table")));
            }
        }
        return result;
    }

    /// Of its settings as they were given, and of its inputs.
    [[nodiscard]] std::string digest() const {
        // Files count by their contents, as the nodes of a cluster may know them by different names.
        std::string text = std::string(version) + '\n' + name;
        const auto add = [&](const Parameters& values) {
            for (const auto& [key, value] : values.asText()) {
                text += '\n' + key + '=' + (namesAFile(values.describe(key), value) ? "" : value);
            }
        };
        for (const auto* values : std::span(parameters).subspan(1)) {
            add(*values);
        }
        std::ranges::for_each(regions(), add);
        for (const auto& input : inputs()) {
            text += '\n' + fingerprintOf(input);
        }
        return digestOf(text);
    }

    /// Whether the files hold this very part of this job. Throws InputError if one holds anything else.
    [[nodiscard]] bool isFinished() const {
        bool isThere = true;
        for (const auto& [option, file] : output_.files) {
            if (!std::filesystem::exists(file) || std::filesystem::is_empty(file)) {
                isThere = false;
                continue;
            }
            const auto made = io::JobPart::of(io::readProvenance(file));
            if (!made || made->text() != output_.provenance.at("job") ||
                std::ranges::any_of(inputs(), [&](const Path& input) { return isSampledAndNewer(input, file); })) {
                throw InputError(file, std::string("exists already, but ") +
                                           (made ? "was made from other inputs, with other settings or as another part"
                                                 : "does not record what it was made from") +
                                           ". Pass --force to make it again.");
            }
        }
        return isThere;
    }

    void takeOptions() {
        output_ = {
            .options = lists_, .before = before_, .after = after_, .mayReplace = isForced(), .isKept = keepsResult};
        for (const auto& option : form_->options) {
            const auto key = keyOf(option);
            if (option.form == CommandOption::Flag && flags_.at(key)) {
                output_.options[key] = {"true"};
            } else if (texts_.contains(key) && option.form != CommandOption::Output) {
                output_.options[key] = {texts_.at(key)};
            } else if (texts_.contains(key) && !keepsResult && (option.required || !texts_.at(key).empty())) {
                output_.files[key] = texts_.at(key);
            }
        }
        output_.requireWritable = [this](const std::vector<Path>& files) { requireOutputs(files); };
        output_.provenance = before_.asText();
        output_.provenance.merge(after_.asText());
    }

    void takeDivisionOfWork() {
        if (keepsResult && (!shard_.empty() || skipsFinished_)) {
            throw InputError("--shard and --skip-finished need an --output.");
        }
        if (keepsResult) {
            blocks_ = {memoryIn(memory_)};
        } else if (!shardItems().empty()) {
            const auto shard = parseShard(shard_.empty() ? "1/1" : shard_);
            output_.shard =
                shard ? *shard : throw InputError("--shard must be K/N, with K from 1 to N, not '" + shard_ + "'.");
            if (worksInBlocks()) {
                const Path file = output_.file("output");
                blocks_ = {memoryIn(memory_), (file.has_filename() ? file : file.parent_path()).string() + ".blocks",
                           std::exchange(output_.shard, {})};
            }
            // Reading the inputs for their digest is no small part of a quick command.
            if (!worksInBlocks() || skipsFinished_) {
                output_.provenance["job"] = io::JobPart{digest(), output_.shard}.text();
            }
        }
    }

    void takeInput(const Path& input) {
        const auto readerOf = form_->readerOf;
        const char* reader = readerOf != nullptr ? readerOf(input) : nullptr;
        if (reader == nullptr) {
            (source_ ? *source_ : layer_).file = input;
            return;
        }
        const Parameters given = std::exchange(layer_, makeLayer(reader, reader)).recipe;
        for (const auto& row : given.table()) {
            if (given.isSet(row.name) && layer_.hasLines()) {
                layer_.recipe.set(layer_.recipe.has(row.name)
                                      ? row.name
                                      : throw InputError(input, "is no image, which --" + row.name + " is for."),
                                  given.get(row.name));
            }
        }
        layer_.file = input;
        if (output_.texts("image").size() > 1) {
            throw InputError(input, "lies in one image, and so takes one --image.");
        }
        if (source_ && !output_.text("image").empty()) {
            source_->file = output_.text("image");
        } else if (source_) {
            for (const auto& row : source_->recipe.table()) {
                if (source_->recipe.isSet(row.name)) {
                    throw InputError(input, "is no image, which --" + row.name + " is for. Name one with --image.");
                }
            }
            std::erase(parameters, &source_->recipe);
            source_.reset();
        }
    }

    bool prepare() override {
        replacesOwnOutputs = skipsFinished_;
        requireOutputs({});
        takeOptions();
        takeDivisionOfWork();
        if (skipsFinished_ && !isForced() && isFinished()) {
            say(output_.file("output").string() + " is finished already.");
            return false;
        }
        std::vector<Path> files;
        files.reserve(form_->options.size());
        for (const auto& option : form_->options) {
            files.push_back(output_.file(keyOf(option)));
        }
        requireOutputs(files);
        if (const auto complete = form_->complete) {
            complete(layer_.recipe, output_);
        }
        takeInput(texts_.at(keyOf(form_->options.front())));
        if (!form_->writesFolders || output_.file("output").has_filename()) {
            requireFormats(layer_.kind(), output_);
        }
        layer_.parent = source_ ? scene_.add(*source_) : 0;
        layer_.id = scene_.add(layer_);
        for (const auto& recipe : regions()) {
            scene_.at(scene_.add(makeLayer("region", "region", layer_.id))).recipe = recipe;
        }
        return true;
    }

    void readAhead() override {
        const Layer& reader = source_ ? *source_ : layer_;
        if (earlier != nullptr || io::isInMemory(reader.file)) {
            return;
        }
        cache_ = Batch::makeCache(progress);
        if (reader.kind() == DataKind::DiffusionModel) {
            std::ignore = Images(*cache_).file(reader.file, choiceOfImageIn(reader.recipe));
        } else if (source_ && !blocks_.isShared()) {
            const Images images(*cache_);
            if (const auto large = images.largeFrame(reader.file, reader.recipe);
                !large || !isLargeFor(large->volume->grid, blocks_.hostBytes())) {
                std::ignore = images.frame(reader.file, reader.recipe);
            }
        }
    }

    void compute(const Backend& backend, nlohmann::ordered_json& report) override {
        // Block after block, and call after call from Python, asks for arrays of the same sizes.
        if (backend.device->isCuda()) {
            cuda::keepFreedMemory();
        }
        // What was uploaded to one kind of device is of no use on the other.
        if (earlier != nullptr && earlier->device().isCuda() == backend.device->isCuda()) {
            cache_ = earlier->batch().shareCache(progress);
        }
        for (const auto& [role, texts] : regionTexts_) {
            report["parameters"][role] = texts;
        }
        if (keepsResult) {
            kept = std::make_unique<KeptResult>(
                KeptResult::Request{scene_, layer_.id, form_, output_, blocks_, inputs()}, backend, *this,
                [&](const Note& note) { sayNotes({&note, 1}, report); }, std::move(cache_));
            takeOutcome(kept->batch().evaluator());
        } else {
            writeFiles(backend, report);
        }
    }

    void takeOutcome(const Evaluator& evaluator) {
        for (const auto& [stage, seconds] : evaluator.secondsByStage()) {
            addSeconds(stage, seconds);
        }
        layer_.recipe = evaluator.evaluation(layer_.id).used;
    }

    void writeFiles(const Backend& backend, nlohmann::ordered_json& report) {
        const Layer& layer = scene_.at(layer_.id);
        Export output = output_;
        Batch batch(backend, progress, std::move(cache_));
        try {
            batch.evaluate(
                scene_, layer,
                {.layers = {{layer.id, Demand::Files}}, .exported = layer.id, .output = &output, .blocks = blocks_},
                [&](const Note& note) { sayNotes({&note, 1}, report); });
        } catch (const ShardFinished& finished) {
            report["count"] = finished.blocks;
            say("Did " + countText(finished.blocks) + " of " + countText(finished.ofBlocks, "block") + ", in " +
                blocks_.folder.string() + ". Once all shards are done, the same command without --shard joins them.");
            return;
        }
        batch.write(scene_, layer, output);
        blocks_.removeFolder();
        if (worksInBlocks()) {
            report["by_blocks"] = batch.evaluator().evaluation(layer.id).isInBlocks;
        }
        sayNotes(output.notes, report);
        std::ranges::for_each(output.messages, say);
        for (const auto& [key, fact] : output.report) {
            std::visit([&](const auto& value) { report[nlohmann::ordered_json::json_pointer("/" + key)] = value; },
                       fact);
        }
        takeOutcome(batch.evaluator());
    }

    const CommandForm* form_;
    Layer layer_;
    /// The layer that reads the input, unless the operation does so itself.
    std::optional<Layer> source_;
    Parameters before_;
    Parameters after_;
    std::map<std::string, std::string> texts_;
    std::map<std::string, std::vector<std::string>> lists_;
    std::map<std::string, bool> flags_;
    std::map<std::string, std::vector<std::string>> regionTexts_;
    std::string shard_;
    std::string memory_;
    BlockOptions blocks_;
    bool skipsFinished_ = false;
    Scene scene_;
    Export output_;
    std::unique_ptr<Cache> cache_;
};

} // namespace

std::unique_ptr<Command> operationCommand(const Operation& operation, const CommandForm& form) {
    return std::make_unique<OperationCommand>(operation, form);
}

} // namespace voxloom::app
