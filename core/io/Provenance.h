#pragma once

#include "core/base/Shard.h"
#include "core/io/OutputFile.h"

#include <optional>
#include <vector>

namespace voxloom::io {

/// What Voxloom recorded in a TCK, TRK, TRX, VTP, NIfTI, MRC, TIFF, HDF5 or Zarr file, from its header alone. TRK and
/// MRC have room only for "job". It is empty for any other file.
[[nodiscard]] Provenance readProvenance(const Path& path);

/// Which part of which job a file holds.
struct JobPart {
    /// Of the command's settings and inputs.
    std::string digest;
    Shard shard;

    /// As the provenance's "job" has it: DIGEST-K/N.
    [[nodiscard]] std::string text() const;
    [[nodiscard]] static std::optional<JobPart> of(const Provenance& provenance);
};

/// The parts of a job in their order, whatever order they are given in. Files that are no such parts stay as they are
/// given, unless that is a shell's order, which puts 10 before 2. Throws InputError for a part that is missing, is
/// there twice or is of another job.
[[nodiscard]] std::vector<Path> inJoiningOrder(std::vector<Path> files);

// Each format's part.
[[nodiscard]] Provenance trxProvenance(const Path& path);
[[nodiscard]] Provenance vtpProvenance(std::string_view start);
[[nodiscard]] Provenance tiffProvenance(const Path& path);
[[nodiscard]] Provenance hdf5Provenance(const Path& path);

} // namespace voxloom::io
