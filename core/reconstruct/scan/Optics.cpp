#include "core/reconstruct/scan/Optics.h"

#include "core/base/Text.h"

namespace voxloom::reconstruct {

Optics::Optics(const Projections& scan, const Parameters& recipe) {
    const io::ProjectionFile& file = scan.file();
    const auto given = [&](const char* name, double otherwise) {
        return recipe.isSet(name) ? recipe.number(name) : otherwise;
    };
    sourceObject = given("source-object", file.cone.sourceObject);
    sourceDetector = given("source-detector", file.cone.sourceDetector);
    const double detectorPixel = given("detector-pixel", file.cone.detectorPixel);
    pixel = given("pixel-size", 0);
    if (sourceObject <= 0 && sourceDetector <= 0 && file.cone.description.empty()) {
        pixel = pixel > 0 ? pixel : detectorPixel;
        unit = pixel > 0 ? unit : file.unit;
        pixel = pixel > 0 ? pixel : file.pixelSize;
        return;
    }
    std::vector<std::string> missing;
    for (const auto& [name, value] : {std::pair{"--source-object", sourceObject},
                                      {"--source-detector", sourceDetector + pixel},
                                      {"--detector-pixel", detectorPixel + pixel}}) {
        missing.insert(missing.end(), value > 0 ? 0 : 1, name);
    }
    if (!missing.empty()) {
        const auto evidence = file.cone.description.empty() ? "" : ", as " + file.cone.description + " shows";
        throw Question(scan.path(),
                       "is a cone-beam scan" + evidence + ", but some of its geometry is not given. Set " +
                           join(missing, ", ") + ".",
                       missing.front().substr(2));
    }
    if (sourceDetector > 0 && sourceDetector < sourceObject) {
        throw InputError(
            "--source-detector cannot be less than --source-object, as both are measured from the source.");
    }
    pixel = pixel > 0 ? pixel : detectorPixel * sourceObject / sourceDetector;
    if (nearness() * scan.shape().x > 2.5) {
        throw InputError(scan.path(),
                         "would have a fan of over 100 degrees. The distances are in mm, and the pixel in µm.");
    }
}

double Optics::nearness() const {
    return sourceObject > 0 ? pixel * 1e-3 / sourceObject : 0;
}

} // namespace voxloom::reconstruct
