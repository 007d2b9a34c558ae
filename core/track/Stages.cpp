#include "core/track/Stages.h"

#include "core/base/Text.h"
#include "core/io/Backbone.h"
#include "core/io/image/VolumeFile.h"
#include "core/io/streamlines/StreamlineFile.h"

namespace voxloom::track {
namespace {

int orderOf(const Source& source) {
    return 2 * source.parameters.choice<int>("order");
}

} // namespace

std::string Stages::keyOf(const Source& source, OdfKind kind) {
    return keyOf(source) + '\n' + std::to_string(static_cast<int>(kind));
}

std::string Stages::imageKey(const std::string& name, const Source* source) {
    return (source != nullptr ? keyOf(*source) + '\n' + source->parameters.text("overlay") + '\n' : "") +
           cache_->keyOf(name);
}

std::shared_ptr<const DiffusionScan> Stages::scan(const Source& source) {
    const auto& given = source.parameters;
    return cache_->get("load", keyOf(source, Stage::Load),
                       [file = source.file, image = images().file(source.file, choiceOfImageIn(given)),
                        tables = io::GradientFiles{given.text("bval"), given.text("bvec"), given.text("grad")}](
                           const Progress& /*progress*/) { return scanOf(file, image, tables); });
}

std::shared_ptr<const DiffusionModel> Stages::model(const Source& source) {
    auto input = scan(source);
    const Path file = source.parameters.text("mask");
    auto mask = file.empty() ? nullptr : onScan(file, images().single(file), source);
    return cache_->get("model", keyOf(source),
                       [backend = backend_, input, mask, parameters = source.parameters](const Progress& progress) {
                           return fitModel(backend, input, mask, parameters, progress);
                       });
}

std::shared_ptr<const Odfs> Stages::odfs(const Source& source, OdfKind kind) {
    return cache_->get("odfs", keyOf(source, kind),
                       [backend = backend_, input = model(source), kind, order = orderOf(source)](
                           const Progress& progress) { return fitOdfs(backend, *input, kind, order, progress); });
}

std::shared_ptr<const OdfShapes> Stages::shapes(const Source& source, OdfKind kind, const PeakRule& rule) {
    return cache_->get("peaks", keyOf(source, kind) + '\n' + numbersText({rule.relativeThreshold, rule.cosSeparation}),
                       [backend = backend_, input = odfs(source, kind), rule](const Progress& progress) {
                           return shapesOf(backend, input->harmonics, rule, progress);
                       });
}

VolumePtr Stages::onScan(const Path& file, const VolumePtr& volume, const Source& source) {
    return images().overlay(file, volume, scan(source)->volume->grid, cache_->keyOf(source.file),
                            source.parameters.choice<OverlayRule>("overlay"));
}

VolumePtr Stages::image(const std::string& name, const Source* source, OdfKind kindForGfa) {
    if (source == nullptr || !isMapName(name)) {
        return source != nullptr ? onScan(name, images().single(name), *source) : images().single(name);
    }
    const auto fitted = model(*source);
    if (const auto found = fitted->maps.find(name); found != fitted->maps.end()) {
        return found->second;
    }
    if (name == "gfa") {
        return odfs(*source, kindForGfa)->gfa;
    }
    throw InputError(source->file, "has no " + name + " map" +
                                       (fitted->scan->kind == DiffusionScanKind::Fod ? ", as it is an FOD" : "") +
                                       ". Give an image file in its place.");
}

std::shared_ptr<const Streamlines> Stages::tractogram(const Path& file, const std::string& group) {
    auto whole = cache_->get("load", "lines " + cache_->keyOf(file),
                             [file](const Progress& progress) { return io::readStreamlines(file, progress); });
    if (group.empty()) {
        return whole;
    }
    return cache_->get("load", "lines " + cache_->keyOf(file) + '\n' + group,
                       [whole, file, group](const Progress& /*progress*/) {
                           const auto found = whole->groups.find(group);
                           if (found == whole->groups.end()) {
                               throw InputError(file, "has no group named '" + group + "'.");
                           }
                           auto lines = found->second.lines;
                           std::ranges::sort(lines);
                           lines.erase(std::ranges::unique(lines).begin(), lines.end());
                           return whole->subset(lines);
                       });
}

std::shared_ptr<const Streamlines> Stages::backbone(const Path& file) {
    return cache_->get("load", "model " + cache_->keyOf(file),
                       [file](const Progress& /*progress*/) { return io::readBackbone(file); });
}

VolumePtr Stages::imageOnLines(const Path& file, bool isMap, const Source& lines) {
    auto volume = images().single(file);
    if (lines.parameters.choice<OverlayRule>("overlay") == OverlayRule::World) {
        return volume;
    }
    const auto key = join({"on lines", cache_->keyOf(file), cache_->keyOf(lines.file), isMap ? "map" : "region"}, "\n");
    return cache_
        ->get("load", key,
              [file, volume, isMap, whole = tractogram(lines.file, "")](const Progress& /*progress*/) {
                  return Overlay{onGrid(volume, gridOnLines(file, volume->grid, isMap, *whole))};
              })
        ->volume;
}

Roi Stages::region(const Parameters& parameters, const Source* source, const Source* lines) {
    const auto vector = [&](std::string_view name) {
        const auto numbers = parameters.numbers(name);
        return glm::vec3(numbers[0], numbers[1], numbers[2]);
    };
    Roi result{{.shape = parameters.choice<RoiShape>("shape"),
                .role = parameters.choice<RoiRole>("role"),
                .centre = vector("centre")}};
    if (result.view.shape != RoiShape::Mask) {
        result.view.halfSize =
            result.view.shape == RoiShape::Box ? glm::abs(vector("size")) / 2.0F : glm::vec3(parameters.real("radius"));
        return result;
    }
    const auto name = parameters.text("image");
    if (name.empty()) {
        throw InputError("A region needs its mask or atlas. Choose the image.");
    }
    result.view.centre = vector("shift");
    const bool isOnLines = lines != nullptr && (source == nullptr || !isMapName(name));
    result.mask = isOnLines ? imageOnLines(name, false, *lines) : image(name, source);
    if (parameters.isSet("labels")) {
        result.mask = cache_->get(
            "load", "labels " + imageKey(name, isOnLines ? lines : source) + '\n' + parameters.text("labels"),
            [atlas = result.mask, labels = parameters.numbers("labels"), name](const Progress& /*progress*/) {
                return maskOfLabels(*atlas, labels, name);
            });
    }
    return result;
}

std::shared_ptr<const Field> Stages::field(const Source& source, Algorithm algorithm) {
    const auto kind = odfKindOf(algorithm);
    const auto input = model(source);
    if (algorithm == Algorithm::Tensor) {
        return cache_->get("field", keyOf(source), [backend = backend_, input](const Progress& progress) {
            return Field::ofTensors(backend, *input, progress);
        });
    }
    if (kind != OdfKind::Csd) {
        return cache_->get("field", keyOf(source, kind),
                           [backend = backend_, input, kind, order = orderOf(source)](const Progress& progress) {
                               return Field::ofSignal(backend, *input, QballFit(*input, kind, order), progress);
                           });
    }
    const bool tabulated = algorithm == Algorithm::Ptt;
    return cache_->get(
        "field", keyOf(source, kind) + (tabulated ? " tabulated" : ""),
        [backend = backend_, input, fods = shapes(source, kind), tabulated](const Progress& /*progress*/) {
            return Field::ofFods(backend, *input, fods->fods, tabulated);
        });
}

std::shared_ptr<const Seeds> Stages::seeds(const Source& source, const Parameters& parameters) {
    const auto device = backend_.device;
    if (parameters.isSet("seed-sphere")) {
        return nullptr;
    }
    if (const auto file = parameters.text("seed-points"); !file.empty()) {
        return cache_->get("seeds", "points " + imageKey(file, &source),
                           [device, file, grid = scan(source)->volume->grid](const Progress& /*progress*/) {
                               return Seeds::atPoints(*device, file, grid);
                           });
    }
    if (const auto file = parameters.text("seed-interface"); !file.empty()) {
        return cache_->get("seeds", "interface " + imageKey(file, &source),
                           [device, tissues = onScan(file, images().volume(file), source), file](
                               const Progress& /*progress*/) { return Seeds::onInterface(*device, *tissues, file); });
    }
    const auto name = parameters.isSet("seed-image") ? parameters.text("seed-image") : "mask";
    return cache_->get("seeds", "mask " + imageKey(name, &source),
                       [device, mask = image(name, &source), name](const Progress& /*progress*/) {
                           return Seeds::inMask(*device, *mask, name);
                       });
}

Request Stages::request(const Source& source, const Parameters& parameters, std::vector<Roi> regions) {
    Request result{.regions = std::move(regions)};
    result.model = model(source);
    result.seeds = seeds(source, parameters);
    result.parameters = withDefaults(parameters, result.model->support.grid(), result.seeds.get());
    const auto algorithm = parameters.choice<Algorithm>("algorithm");
    if (const auto name = result.parameters.text("stop-image");
        !name.empty() && (odfKindOf(algorithm) == OdfKind::Csd || !result.model->tensors.empty())) {
        result.stopImage = image(name, &source, algorithm == Algorithm::OpdtBoot ? OdfKind::Opdt : OdfKind::Csa);
    }
    result.field = field(source, algorithm);
    return result;
}

} // namespace voxloom::track
