// The first place along each ray where a volume reaches a level.

#include Rays

#ifdef COMPUTE
uniform sampler3D image;
uniform mat4 worldToTexture;
// From a texel to how far its value lies above the level: a factor and a term.
uniform vec2 toExcess;
uniform vec3 spacing;
uniform vec3 tint;
uniform float opacity;

#ifdef BRICKS
#include Bricks
#endif

float excessAt(vec3 world) {
#ifdef BRICKS
    float finer;
    if (sampleFiner(0, world, withinBrick, finer)) {
        return finer * toExcess.x + toExcess.y;
    }
#endif
    return textureLod(image, (worldToTexture * vec4(world, 1.0)).xyz, 0.0).r * toExcess.x + toExcess.y;
}

bool isInside(vec3 world) {
    vec3 place = (worldToTexture * vec4(world, 1.0)).xyz;
    return place == clamp(place, -1e-4, 1.0001) && excessAt(world) >= 0.0;
}

vec4 march(Ray ray, inout float depth) {
    float along = ray.enter;
    while (along < ray.leave && !isInside(ray.origin + along * ray.direction)) {
        along += stride;
    }
    if (along >= ray.leave) {
        return vec4(0.0);
    }
    vec3 normal = ray.face;
    if (along > ray.enter) {
        for (float gap = 0.5 * stride; gap > 0.02 * stride; gap *= 0.5) {
            along -= isInside(ray.origin + (along - gap) * ray.direction) ? gap : 0.0;
        }
        vec3 world = ray.origin + along * ray.direction;
        for (int axis = 0; axis < 3; ++axis) {
            vec3 aside = vec3(0.0);
            aside[axis] = spacing[axis];
            normal[axis] = (excessAt(world - aside) - excessAt(world + aside)) / spacing[axis];
        }
        normal = normal / max(max(abs(normal.x), abs(normal.y)), max(abs(normal.z), 1e-37));
    }
    depth = depthAt(ray, along);
    return surfaceColour(ray, tint, any(isnan(normal)) ? vec3(0.0) : normal, opacity);
}
#endif
