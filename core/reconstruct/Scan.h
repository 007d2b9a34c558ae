#pragma once

#include "core/io/Projections.h"
#include "core/reconstruct/Slab.h"

namespace voxloom::reconstruct {

/// In the order of the choices of "values".
enum class Values : std::uint8_t { Counts, Transmission, Attenuation };

/// A scan that is open, with all that had to be guessed about it decided.
class Scan {
public:
    /// By the Load stage of reconstructParameters().
    Scan(const Path& path, const Parameters& recipe, const Progress& progress = ignoreProgress);

    [[nodiscard]] const Path& path() const { return path_; }
    [[nodiscard]] const io::ProjectionFile& file() const { return file_; }
    /// Columns, rows and projections.
    [[nodiscard]] glm::ivec3 shape(int binning = 1) const {
        return file_.projections.shape() / glm::ivec3(binning, binning > rows() ? rows() : binning, 1);
    }
    /// In radians.
    [[nodiscard]] const std::vector<double>& angles() const { return angles_; }
    /// What each projection adds to the centre.
    [[nodiscard]] const std::vector<double>& shifts() const { return shifts_; }
    [[nodiscard]] Values values() const { return values_; }
    [[nodiscard]] const std::vector<Note>& notes() const { return notes_; }
    /// A few rows, not binned.
    [[nodiscard]] const std::shared_ptr<const Slab>& sample() const { return sample_; }

    /// The rows are counted after binning. Any thread may call it.
    [[nodiscard]] Slab read(io::Stack::Run rows, int binning, const Progress& progress = ignoreProgress) const;

    [[nodiscard]] friend std::size_t footprint(const Scan& scan) { return footprint(*scan.sample_); }

private:
    [[nodiscard]] int rows() const { return file_.projections.shape().y; }
    void takeAngles(const Parameters& recipe);
    void guessAngles();
    void decideValues(const Parameters& recipe, const Slab& raw);
    void addFields(Slab& slab, io::Stack::Run rows, int binning) const;

    Path path_;
    io::ProjectionFile file_;
    std::vector<double> angles_;
    std::vector<double> shifts_;
    /// The means of the flats and of the darks, over the whole detector; empty where there are none.
    std::vector<float> flat_;
    std::vector<float> dark_;
    Values values_ = Values::Attenuation;
    /// The open beam's value, where there are no flats.
    float beam_ = 1;
    std::vector<Note> notes_;
    std::shared_ptr<const Slab> sample_;
};

} // namespace voxloom::reconstruct
