#pragma once

#include "core/base/Parameters.h"
#include "core/io/projections/ProjectionFile.h"
#include "core/reconstruct/scan/Fields.h"
#include "core/reconstruct/scan/Layout.h"
#include "core/reconstruct/scan/Slab.h"
#include "core/reconstruct/scan/Values.h"

namespace voxloom::reconstruct {

/// A scan that is open, with all that its files leave unsaid decided.
class Projections {
public:
    /// By the Load stage of reconstructParameters(). Throws Question for what the data does not show clearly.
    Projections(const Path& path, const Parameters& recipe, const Progress& progress = ignoreProgress);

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
    /// The same for the rows, if it has been aligned; or else empty.
    [[nodiscard]] const std::vector<double>& rises() const { return rises_; }
    /// Of a cone beam, as far as its files say.
    [[nodiscard]] double middleRow() const { return file_.cone.middleRow.value_or((rows() - 1) / 2.0); }
    [[nodiscard]] Values values() const { return values_; }
    [[nodiscard]] const std::vector<Note>& notes() const { return notes_; }
    /// A few projections over the whole detector, not binned.
    [[nodiscard]] const Slab& overview() const { return overview_->slab; }
    /// A few rows that hold the sample, not binned.
    [[nodiscard]] const std::shared_ptr<const Slab>& sample() const { return sample_; }

    /// The rows are counted after binning. Any thread may call it.
    [[nodiscard]] Slab read(io::Stack::Run rows, int binning, const Progress& progress = ignoreProgress) const {
        return read(rows, binning, {0, shape().z}, progress);
    }
    [[nodiscard]] Slab read(io::Stack::Run rows, int binning, io::Stack::Run frames, const Progress& progress) const;

    [[nodiscard]] friend std::size_t footprint(const Projections& scan) { return footprint(*scan.sample_); }

private:
    [[nodiscard]] int rows() const { return file_.projections.shape().y; }
    void decideLayout(const Parameters& recipe, std::size_t listedAngles);
    void dropFrames(Slab& sample, const Parameters& recipe);
    [[nodiscard]] Slab readSample(const Parameters& recipe, const Progress& progress);
    /// Takes flats and darks out of the projections and the other series, and what they stood for out of `listed`.
    void sortFrames(Slab& sample, std::vector<double>& listed, const Parameters& recipe);
    /// What another series of a folder is needed as; Projection if it is left out.
    [[nodiscard]] FrameKind roleOf(const std::string& name, const io::Pages& series, const Slab& sample);
    void takeFields(const Parameters& recipe, std::vector<io::Pages> flats, std::vector<io::Pages> darks);
    void requireTilts(const Parameters& recipe, const Slab& sample) const;
    void decideValues(const Parameters& recipe, const Slab& raw);
    /// Says whether the values need their logarithm, and inverts those of a bright field.
    void convert(Slab& slab) const;
    void addFields(Slab& slab, io::Stack::Run rows, int binning) const;

    Path path_;
    io::ProjectionFile file_;
    std::vector<double> angles_;
    std::vector<double> shifts_;
    std::vector<double> rises_;
    Fields fields_;
    Values values_ = Values::Attenuation;
    /// The values of the open beam and of no beam, where there are no flats or no darks.
    glm::vec2 levels_{1, 0};
    std::optional<Overview> overview_;
    std::vector<Note> notes_;
    std::shared_ptr<const Slab> sample_;
};

} // namespace voxloom::reconstruct
