// The regions that are shown, as the surface on which they fill 0.4 of a trilinear blend, so that lone voxels show too. A ray reads one voxel at a
// step until it meets a region, and only then looks for that surface.

#include Rays

#ifdef COMPUTE
#include Regions
uniform float opacity;
// The shortest side of a voxel.
uniform float finest;

float fillAt(vec3 voxel, out uvec2 heaviest) {
    ivec3 base = ivec3(floor(voxel));
    vec3 fraction = voxel - vec3(base);
    float fill = 0.0;
    float most = -1.0;
    heaviest = uvec2(0u);
    for (int corner = 0; corner < 8; ++corner) {
        ivec3 offset = ivec3(corner, corner >> 1, corner >> 2) & 1;
        vec3 weights = mix(1.0 - fraction, fraction, vec3(offset));
        uvec2 look = looks[basinAt(base + offset)];
        float weight = isShown(look) ? weights.x * weights.y * weights.z : 0.0;
        fill += weight;
        heaviest = weight > most ? look : heaviest;
        most = max(most, weight);
    }
    return fill;
}

// Away from the voxels around, those of other regions counting for less, so that a groove shows where regions meet.
vec3 normalAt(vec3 voxel, uint region) {
    ivec3 base = ivec3(floor(voxel)) - 1;
    vec3 normal = vec3(0.0);
    for (int cell = 0; cell < 64; ++cell) {
        ivec3 beside = base + (ivec3(cell, cell >> 2, cell >> 4) & 3);
        vec3 away = voxel - vec3(beside);
        uvec2 look = looks[basinAt(beside)];
        normal += away * max(4.0 - dot(away, away), 0.0) * (isShown(look) ? (look.x == region ? 1.0 : 0.7) : 0.0);
    }
    return normal * mat3(worldToVoxel);
}

vec4 march(Ray ray, inout float depth) {
    vec3 origin = (worldToVoxel * vec4(ray.origin, 1.0)).xyz;
    vec3 direction = mat3(worldToVoxel) * ray.direction;
    float voxel = 1.0 / length(direction);
    float pace = max(stride / finest, 0.7) * voxel;
    uvec2 look;
    float along = ray.enter + 1e-3 * voxel;
    bool found = false;
    while (along < ray.leave && !found) {
        while (along < ray.leave && !isShown(lookNear(origin + along * direction))) {
            along += pace;
        }
        found = along < ray.leave && fillAt(origin + along * direction, look) >= 0.4;
        along += found ? 0.0 : 0.4 * voxel;
    }
    if (!found) {
        return vec4(0.0);
    }
    for (float gap = pace; gap > 0.04 * voxel; gap *= 0.5) {
        uvec2 nearer;
        if (along - gap > ray.enter && fillAt(origin + (along - gap) * direction, nearer) >= 0.4) {
            along -= gap;
            look = nearer;
        }
    }
    vec3 normal = along < ray.enter + 0.01 * voxel ? ray.face : normalAt(origin + along * direction, look.x);
    vec3 colour = colourOf(look);
    if (anySelected) {
        colour = isSelected(look) ? mix(colour, vec3(1.0), 0.3) : 0.5 * mix(colour, vec3(0.5), 0.3);
    }
    depth = depthAt(ray, along);
    return surfaceColour(ray, colour, normal, opacity);
}
#endif
