// Reads segments: a texture of basins, and a BasinLook for each.

uniform usampler3D labels;
layout(std430, binding = 4) readonly buffer Looks { uvec2 looks[]; };
uniform mat4 worldToVoxel;
uniform vec3 texelsPerVoxel;
uniform bool anySelected;

uint basinAt(ivec3 voxel) {
    ivec3 texel = ivec3(floor((vec3(voxel) + 0.5) * texelsPerVoxel));
    return all(lessThan(uvec3(texel), uvec3(textureSize(labels, 0)))) ? texelFetch(labels, texel, 0).r : 0u;
}
uvec2 lookNear(vec3 voxel) { return looks[basinAt(ivec3(floor(voxel + 0.5)))]; }

bool isShown(uvec2 look) { return (look.y & 1u) == 0u; }
bool isSelected(uvec2 look) { return (look.y & 2u) != 0u; }
vec3 colourOf(uvec2 look) { return unpackUnorm4x8(look.y).wzy; }
