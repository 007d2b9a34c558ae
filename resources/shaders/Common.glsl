// Put before every shader. A file holds all its stages, under VERTEX, FRAGMENT and COMPUTE.

uniform mat4 worldToEye;
uniform mat4 eyeToWorld;
uniform mat4 eyeToClip;
// Of the target, which may be larger than the view.
uniform vec2 targetSize;

uniform sampler2D colourMaps;

bool isPerspective() { return eyeToClip[2][3] != 0.0; }

// The size of one of the target's pixels at a point in eye space.
float pixelSizeAt(vec3 eye) { return 2.0 * (isPerspective() ? -eye.z : 1.0) / (eyeToClip[1][1] * targetSize.y); }

// How far in front of the eye a value of the depth buffer is.
float distanceOfDepth(float depth) {
    float z = 2.0 * depth - 1.0;
    return isPerspective() ? eyeToClip[3][2] / (z + eyeToClip[2][2]) : (eyeToClip[3][2] - z) / eyeToClip[2][2];
}

// The point in eye space at a pixel of the target and such a distance.
vec3 eyeAt(vec2 pixel, float away) {
    vec2 clip = 2.0 * pixel / targetSize - 1.0;
    return vec3((isPerspective() ? (clip + eyeToClip[2].xy) * away : clip - eyeToClip[3].xy) / vec2(eyeToClip[0][0], eyeToClip[1][1]), -away);
}

vec3 towardsViewer(vec3 eye) { return isPerspective() ? normalize(-eye) : vec3(0.0, 0.0, 1.0); }

#ifdef CUT
// The 3D view keeps what is within the crop box, and above the planes that are this matrix's columns.
uniform vec3 cropLow;
uniform vec3 cropHigh;
uniform mat4 cuts;

bool isCutAway(vec3 world) { return world != clamp(world, cropLow, cropHigh) || any(lessThan(vec4(world, 1.0) * cuts, vec4(0.0))); }
#endif

// From a texture's sample, by the three numbers of TexelScale. Rounding makes whole numbers come out exactly.
float valueOf(float texel, vec3 scale) {
    return scale.x > 0.0 ? round(texel * scale.x * 16.0) / 16.0 * scale.y + scale.z : texel;
}

// Colours that are easy to tell apart, for any whole number.
vec3 numberColour(float number) { return 0.6 + 0.38 * cos(6.2832 * (fract(number * 0.381966) - vec3(0.0, 0.333, 0.667))); }

// From 0 to 1, and very different from one pixel to the next (Jimenez, SIGGRAPH 2014).
float ditherAt(vec2 pixel) { return fract(52.9829 * fract(dot(pixel, vec2(0.0671106, 0.0058372)))); }

// `map` is a row of colourMaps.
vec3 mappedColour(int map, float share) {
    vec2 size = vec2(textureSize(colourMaps, 0));
    return textureLod(colourMaps, (vec2(clamp(share, 0.0, 1.0) * (size.x - 1.0), map) + 0.5) / size, 0.0).rgb;
}

// In eye space: from above the viewer's left shoulder.
const vec3 toLight = vec3(-0.30, 0.45, 0.841);
const vec3 halfway = vec3(-0.156, 0.235, 0.959);

vec3 shaded(vec3 colour, vec3 normal) {
    return colour * (0.28 + 0.8 * max(dot(normal, toLight), 0.0)) + 0.3 * pow(max(dot(normal, halfway), 0.0), 32.0);
}

// Corner 0 to 5 of a square's two triangles.
vec2 squareCorner(int corner) { return vec2((0x32 >> corner) & 1, (0x2C >> corner) & 1); }
