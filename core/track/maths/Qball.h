#pragma once

#include "core/compute/Team.h"
#include "core/track/maths/Fod.h"

namespace voxloom::track {

/// A q-ball ODF is linear in one or two features of each volume's signal, taken relative to the unweighted signal.
struct Qball {
    /// OPDT (Tristán-Vega et al., NeuroImage 2009), or else constant solid angle (Aganj et al., MRM 2010).
    bool opdt = false;
    int volumes = 0;

    [[nodiscard]] VOXLOOM_HOST_DEVICE int featureCount() const { return opdt ? 2 * volumes : volumes; }

    VOXLOOM_HOST_DEVICE void setFeatures(int volume, float signal, float unweighted, float* features) const {
        const float attenuation = glm::max(signal, 1e-5F * unweighted) / unweighted;
        if (opdt) {
            const float decay = -std::log(attenuation);
            features[volume] = decay * (1.5F - decay) * attenuation;
            features[volumes + volume] = attenuation;
        } else {
            features[volume] = std::log(-std::log(glm::clamp(attenuation, 0.001F, 0.999F)));
        }
    }

    /// The amplitude that is added in every direction.
    [[nodiscard]] VOXLOOM_HOST_DEVICE float constant() const { return opdt ? 0 : 1 / (4 * pi); }
};

/// The residual bootstrap (Berman et al., NeuroImage 2008). A record holds the weighted volumes, then the mean of the
/// unweighted ones. Matrices are column-major.
struct Bootstrap {
    Qball model;
    /// From the signal to its spherical harmonic fit.
    const float* hat = nullptr;
    /// For each volume, 1 / sqrt(1 - leverage).
    const float* residualScales = nullptr;
    /// From the features to the terms of an Fod.
    const float* toOdf = nullptr;
};

} // namespace voxloom::track
