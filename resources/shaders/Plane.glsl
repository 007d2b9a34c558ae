// A slice: a rectangle across one of the slices' axes, with the outline of a shape on it, regions, or an image. An image's colour
// is multiplied by its alpha, so that a channel can add light and hide nothing.

#ifdef VERTEX
uniform vec3 low;
uniform vec3 high;
uniform mat4 sliceAxes;
uniform int axis;
uniform float level;
out vec3 world;

void main() {
    vec2 corner = squareCorner(gl_VertexID);
    vec3 share = axis == 0 ? vec3(0.0, corner) : (axis == 1 ? vec3(corner.x, 0.0, corner.y) : vec3(corner, 0.0));
    vec3 turned = mix(low, high, share);
    turned[axis] = level;
    world = mat3(sliceAxes) * turned;
    gl_Position = eyeToClip * worldToEye * vec4(world, 1.0);
}
#endif

#ifdef FRAGMENT
in vec3 world;
uniform vec3 tint;
out vec4 fragment;

#ifdef OUTLINE
uniform vec3 centre;
uniform vec3 halfSize;
uniform bool isBox;
uniform float lineWidth;
uniform float fill;

void main() {
    vec3 beyond = abs(world - centre) - halfSize;
    float outside = isBox ? max(beyond.x, max(beyond.y, beyond.z)) : distance(world, centre) - halfSize.x;
    float pixels = outside / max(length(vec2(dFdx(outside), dFdy(outside))), 1e-20);
    fragment = vec4(tint, max(clamp(0.5 * lineWidth + 0.5 - abs(pixels), 0.0, 1.0), outside < 0.0 ? fill : 0.0));
}
#elif defined(LABELS)
#include Regions
uniform float opacity;
uniform float lineWidth;

void main() {
    vec3 voxel = (worldToVoxel * vec4(world, 1.0)).xyz;
    vec3 right = lineWidth * dFdx(voxel);
    vec3 up = lineWidth * dFdy(voxel);
    uvec2 look = lookNear(voxel);
    if (!isShown(look)) {
        discard;
    }
    float reach = isSelected(look) ? 2.0 : 1.0;
    bool onEdge = false;
    for (int side = 0; side < 4; ++side) {
        onEdge = onEdge || lookNear(voxel + (side < 2 ? right : up) * (side % 2 == 0 ? reach : -reach)).x != look.x;
    }
    fragment = vec4(onEdge && isSelected(look) ? vec3(1.0) : colourOf(look), onEdge ? max(opacity, 0.9) : opacity);
}
#else
// As in ColourMap.
const int coolWarmMap = 5;
const int labelsMap = 6;
const int rgbMap = 7;
const int tintMap = 8;
const int channelMap = 9;

uniform sampler3D image;
uniform mat4 worldToTexture;
uniform vec3 valueScale;
uniform bool interpolate;
uniform int colourMap;
uniform vec2 range;
uniform float gamma;
// Whether it hides what lies below, and whether white shows through it.
uniform bool hides;
uniform bool onWhite;
uniform float opacity;
// Whether the background lets what is behind it show.
uniform bool cutOut;
// Below 1, the plane is a veil, which is thinner still where the image is dark.
uniform float solidity;
// The extreme in this sense is shown, or for 0 the mean, of so many steps to either side.
uniform int slabSteps;
uniform vec3 slabStep;
uniform float slabSense;

bool isOutside(vec3 place) { return any(lessThan(place, vec3(0.0))) || any(greaterThanEqual(place, vec3(1.0))); }

#ifdef BRICKS
#include Bricks
uniform mat4 textureToWorld;
#endif

vec3 valueAt(vec3 place) {
#ifdef BRICKS
    float texel;
    if (sampleFiner(0, (textureToWorld * vec4(place, 1.0)).xyz, interpolate ? acrossBricks : nearestVoxel, texel)) {
        return vec3(valueOf(texel, valueScale), 0.0, 0.0);
    }
#endif
    vec3 nearest = texelFetch(image, ivec3(place * textureSize(image, 0)), 0).rgb;
    vec3 value = interpolate ? textureLod(image, place, 0.0).rgb : nearest;
    value = isnan(value.r) ? nearest : value;
    return vec3(valueOf(value.r, valueScale), value.gb);
}

void main() {
    vec3 place = (worldToTexture * vec4(world, 1.0)).xyz;
    if (isOutside(place)) {
        discard;
    }
    #ifdef CUT
    if (isCutAway(world)) {
        discard;
    }
#endif
    vec3 value = vec3(0.0);
    float count = 0.0;
    for (int side = -slabSteps; side <= slabSteps; ++side) {
        vec3 other = place + float(side) * slabStep;
        if (!isOutside(other)) {
            vec3 there = valueAt(other);
            if (!isnan(there.r)) {
                count += 1.0;
                bool isBest = count == 1.0 || slabSense * (there.r - value.r) > 0.0;
                value = isBest ? there : (slabSense == 0.0 ? mix(value, there, 1.0 / count) : value);
            }
        }
    }
    if (count == 0.0) {
        discard;
    }
    vec3 share = pow(clamp((value - range.x) / (range.y - range.x), 1e-30, 1.0), vec3(gamma));
    bool isBackground = value.r == 0.0;
    vec3 colour = tint;
    if (colourMap == rgbMap) {
        colour = clamp(share, 0.0, 1.0);
        isBackground = value.r + value.g + value.b < 0.03;
    } else if (colourMap == labelsMap) {
        colour = isBackground ? vec3(0.0) : numberColour(round(value.r));
    } else if (colourMap == channelMap) {
        colour = tint * clamp(share.r, 0.0, 1.0);
    } else if (colourMap != tintMap) {
        colour = mappedColour(colourMap, share.r);
        isBackground = isBackground || (share.r < 0.015 && colourMap != coolWarmMap);
    }
    if (cutOut && isBackground) {
        discard;
    }
    fragment = vec4(colour, hides ? 1.0 : 0.0) * (opacity * solidity * mix(smoothstep(0.03, 0.35, max(colour.r, max(colour.g, colour.b))), 1.0, pow(solidity, 8.0)));
    fragment.rgb += onWhite ? 1.0 - fragment.a : 0.0;
}
#endif
#endif
