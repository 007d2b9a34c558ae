#include "core/io/streamlines/Backbone.h"

#include "core/io/InputFile.h"

#include <gemmi/mmcif.hpp>
#include <gemmi/pdb.hpp>
#include <gemmi/read_cif.hpp>

namespace voxloom::io {
namespace {

bool isCif(const Path& path) {
    return formatOf(path) == ".cif" || formatOf(path) == ".mmcif";
}

gemmi::Structure parse(const Path& path) {
    auto text = InputFile(path).readText();
    if (text.starts_with("\xEF\xBB\xBF")) {
        text.erase(0, 3);
    }
    try {
        const auto name = path.filename().string();
        return isCif(path) ? gemmi::make_structure(gemmi::read_cif_from_memory(text.data(), text.size(), name.c_str()))
                           : gemmi::read_pdb_from_memory(text.data(), text.size(), name);
    } catch (const std::exception& error) {
        throw InputError(path, std::string("is not a model that can be read: ") + error.what() + ".");
    }
}

/// A Catmull-Rom spline, which passes through every atom.
void addStretch(std::vector<glm::vec3>& atoms, Streamlines& lines) {
    constexpr int pieces = 5;
    const int last = static_cast<int>(atoms.size()) - 1;
    for (int point = 0; last > 0 && point <= pieces * last; ++point) {
        const auto atom = [&](int ahead) { return atoms[std::clamp(point / pieces + ahead, 0, last)]; };
        const float t = static_cast<float>(point % pieces) / pieces;
        lines.points.push_back(atom(0) + 0.5F * t *
                                             (atom(1) - atom(-1) +
                                              t * (2.0F * atom(-1) - 5.0F * atom(0) + 4.0F * atom(1) - atom(2) +
                                                   t * (3.0F * (atom(0) - atom(1)) + atom(2) - atom(-1)))));
    }
    if (last > 0) {
        lines.endLine();
    }
    atoms.clear();
}

void addChain(const gemmi::Chain& chain, Streamlines& lines) {
    std::vector<glm::vec3> atoms;
    for (const auto& residue : chain.first_conformer()) {
        const auto* carbon = residue.get_ca();
        const auto* atom = carbon != nullptr ? carbon : residue.get_p();
        if (atom == nullptr) {
            continue;
        }
        // Alpha carbons follow one another at 3.8 Å, and phosphorus atoms at up to 7.5.
        const glm::vec3 position(atom->pos.x, atom->pos.y, atom->pos.z);
        if (!atoms.empty() && glm::distance(atoms.back(), position) > (carbon != nullptr ? 5.0F : 8.0F)) {
            addStretch(atoms, lines);
        }
        if (isFinite(position.x + position.y + position.z)) {
            atoms.push_back(position);
        }
    }
    addStretch(atoms, lines);
}

} // namespace

bool isAtomicModelFile(const Path& path) {
    return isCif(path) || formatOf(path) == ".pdb" || formatOf(path) == ".ent";
}

Streamlines readBackbone(const Path& path) {
    const auto structure = parse(path);
    Streamlines lines;
    if (!structure.models.empty()) {
        for (const auto& chain : structure.models.front().chains) {
            addChain(chain, lines);
        }
    }
    if (lines.count() == 0) {
        throw InputError(path,
                         "has no backbone: no two alpha carbons or phosphorus atoms follow one another in a chain.");
    }
    return lines;
}

} // namespace voxloom::io
