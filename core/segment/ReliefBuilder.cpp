#include "core/segment/ReliefBuilder.h"
#include "core/segment/Levels.h"

namespace voxloom::segment {

ReliefBuilder::ReliefBuilder(const Backend& backend)
    : device_(backend.device), kernels_(backend.segment), held_(*device_), spare_(*device_), maskWords_(*device_),
      insideWords_(*device_) {}

void ReliefBuilder::take(const Request& request, const ImageView& image, const Progress& progress) {
    image_ = image;
    if (request.smoothing != smoothing_) {
        smoothing_ = request.smoothing;
        content_ = Content::Nothing;
        moments_.reset();
        otsu_.reset();
        masking_.reset();
    }
    reach_ = request.flooding.reach;
    if (request.masking != masking_ || request.flooding.relief != kind_) {
        kind_ = request.flooding.relief;
        content_ = content_ == Content::Relief ? Content::Nothing : content_;
        masking_ = request.masking;
        try {
            mask(progress);
        } catch (...) {
            masking_.reset();
            throw;
        }
    }
}

float* ReliefBuilder::spare() {
    return spare_.resize(smoothing_.volume->grid.voxelCount());
}

Index* ReliefBuilder::scratch() {
    return reinterpret_cast<Index*>(spare());
}

ImageView ReliefBuilder::heldView() const {
    return {.voxels = held_.data(), .shape = image_.shape, .worldToVoxel = image_.worldToVoxel};
}

ImageView ReliefBuilder::blur(ImageView input, glm::dvec3 sigma, const Progress& progress) {
    content_ = Content::Nothing;
    for (int axis = 0; axis < 3; ++axis) {
        progress("Smoothing", axis / 3.0);
        kernels_->blur(input, axis, gaussianWeights(input.shape[axis] > 1 ? sigma[axis] : 0), spare());
        std::swap(held_, spare_);
        input = heldView();
    }
    return input;
}

ImageView ReliefBuilder::smoothed(const Progress& progress) {
    if (smoothing_.sigma == glm::dvec3(0)) {
        return image_;
    }
    if (content_ != Content::Smoothed) {
        blur(image_, smoothing_.sigma, progress);
        content_ = Content::Smoothed;
    }
    return heldView();
}

const Moments& ReliefBuilder::moments(const Progress& progress) {
    if (!moments_) {
        moments_ = kernels_->moments(smoothed(progress), {});
    }
    return *moments_;
}

double ReliefBuilder::otsuThreshold(BitGrid mask, const Progress& progress) {
    if (!otsu_) {
        const Moments within = mask.exists() ? kernels_->moments(smoothed(progress), mask) : moments(progress);
        otsu_ = otsuThresholdOf(*kernels_, smoothed(progress), mask, within,
                                smoothing_.sigma == glm::dvec3(0) ? smoothing_.volume.get() : nullptr);
    }
    return *otsu_;
}

void ReliefBuilder::mask(const Progress& progress) {
    const auto& [level, dark, bits] = *masking_;
    if (bits != uploadedMask_) {
        otsu_.reset();
        uploadedMask_.reset();
        if (bits) {
            maskWords_.assign(bits->words);
        }
        uploadedMask_ = bits;
    }
    const BitGrid within{bits ? maskWords_.data() : nullptr, image_.shape};
    threshold_.reset();
    if (const auto* value = std::get_if<double>(&level)) {
        threshold_ = *value;
    } else if (const auto sigmas = sigmasIn(level)) {
        threshold_ = meanOf(moments(progress)) + (dark ? -1 : 1) * *sigmas * deviationOf(moments(progress));
    } else if (level == Value("otsu")) {
        threshold_ = otsuThreshold(within, progress);
    }

    inside_ = {nullptr, image_.shape};
    if (!threshold_ && !bits && kind_ != ReliefKind::Distance) {
        return;
    }

    auto limit = static_cast<float>(threshold_.value_or(dark ? infinity : -infinity));
    // Otsu's threshold belongs to the lower class.
    limit = level == Value("otsu") && !dark ? std::nextafter(limit, infinity) : limit;
    inside_.words = insideWords_.resize(inside_.wordCount());
    kernels_->threshold(smoothed(progress), dark ? -infinity : limit, dark ? limit : infinity, within, inside_);
}

Relief ReliefBuilder::relief(const Progress& progress) {
    if (kind_ == ReliefKind::Intensity) {
        return {smoothed(progress), masking_->dark ? -1.0F : 1.0F, inside_, reach_};
    }
    if (content_ != Content::Relief) {
        const glm::vec3 spacing = smoothing_.volume->grid.spacing();
        if (kind_ == ReliefKind::Gradient) {
            const auto input = smoothed(progress);
            kernels_->gradient(input, spacing, spare());
            std::swap(held_, spare_);
        } else {
            progress("Measuring distances", 0);
            content_ = Content::Nothing;
            kernels_->distance(inside_, spacing, held_.resize(smoothing_.volume->grid.voxelCount()), spare());
        }
        content_ = Content::Relief;
    }
    return {heldView(), kind_ == ReliefKind::Gradient ? -1.0F : 1.0F, inside_, reach_};
}

Relief ReliefBuilder::blurredRelief(glm::dvec3 sigma, const Progress& progress) {
    const Relief sharp = relief(progress);
    return {blur(sharp.image, sigma, progress), sharp.sign, {}, reach_};
}

Relief ReliefBuilder::cutOff(LabelView labels, std::span<const float> levels, const Progress& progress) {
    const DeviceArray<float> own(*device_, levels);
    const Relief whole = relief(progress);
    content_ = Content::Nothing;
    kernels_->cutOff(whole, labels, own.data(), held_.resize(smoothing_.volume->grid.voxelCount()));
    device_->finish();
    return {heldView(), 1, {}, reach_};
}

} // namespace voxloom::segment
