#pragma once

#include "core/io/OutputFile.h"

#include <glm/vec3.hpp>

#include <span>
#include <vector>

namespace voxloom::io {

/// A surface in RAS world space. Seen from outside, a triangle's corners run anticlockwise.
struct Mesh {
    std::string name;
    std::vector<glm::vec3> points;
    std::vector<glm::uvec3> triangles;
};

/// Throws InputError unless the name ends in .stl, .ply or .obj.
void requireMeshFormat(const Path& path);
/// OBJ keeps the meshes apart by name, and PLY by a number on each face.
void writeMeshes(const Path& path, std::span<const Mesh> meshes, const Provenance& provenance = {});

} // namespace voxloom::io
