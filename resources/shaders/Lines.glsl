// Lines as ribbons that face the viewer. In 3D each line is a strip, with two vertices for each point; with SLAB, each
// segment that SlabCull listed is two triangles. TUBES shades the ribbon as a cylinder. TRANSPARENT writes the sums of
// weighted blended transparency (McGuire and Bavoil, JCGT 2013).

#ifdef VERTEX
layout(std430, binding = 0) readonly buffer Offsets { uvec2 offsets[]; };
layout(std430, binding = 1) readonly buffer Lengths { float lengths[]; };
layout(std430, binding = 3) readonly buffer Segments { uvec4 segmentCommand; uvec2 segments[]; };
layout(std430, binding = 4) readonly buffer Seeds { uint seeds[]; };
uniform float growth;
uniform float shortest;
uniform samplerBuffer points;
uniform sampler3D map;
uniform vec3 valueScale;
uniform mat4 worldToTexture;
// As in LineColouring.
uniform int colouring;
uniform vec3 bundleColour;
uniform vec2 range;
uniform float width;

out vec3 colour;
out vec3 eye;
#ifdef TUBES
out vec3 sideways;
out vec3 facing;
out float across;
#endif

vec3 colourAt(vec3 world, vec3 tangent, uint line) {
    const int viridis = 2;
    if (colouring == 0) {
        return abs(tangent);
    }
    if (colouring == 1) {
        return bundleColour;
    }
    if (colouring == 4) {
        return numberColour(float(line));
    }
    float value = colouring == 2 ? lengths[line] : valueOf(textureLod(map, (worldToTexture * vec4(world, 1.0)).xyz, 0.0).r, valueScale);
    return mappedColour(viridis, ((isnan(value) ? 0.0 : value) - range.x) / (range.y - range.x));
}

void main() {
#ifdef SLAB
    vec2 corner = squareCorner(gl_VertexID % 6);
    uvec2 segment = segments[min(gl_VertexID / 6, segments.length() - 1)];
    int point = int(segment.x) + int(corner.x);
    uint line = segment.y;
    float side = 2.0 * corner.y - 1.0;
#else
    int point = gl_VertexID >> 1;
    uint line = uint(gl_BaseInstanceARB);
    float side = 2.0 * float(gl_VertexID & 1) - 1.0;
    if (shortest > 0.0 && lengths[line] < shortest) {
        gl_Position = vec4(2.0, 2.0, 2.0, 1.0);
        return;
    }
#endif
    if (growth < 1.0) {
        int seed = int(offsets[line].x + seeds[line]);
        int reach = int(growth * float(max(int(seeds[line]), int(offsets[line + 1].x) - seed)));
        point = clamp(point, seed - reach, seed + reach);
    }
    vec3 world = texelFetch(points, point).xyz;
    vec3 chord = texelFetch(points, min(point + 1, int(offsets[line + 1].x) - 1)).xyz - texelFetch(points, max(point - 1, int(offsets[line].x))).xyz;
    vec3 tangent = chord / max(length(chord), 1e-20);
    colour = colourAt(world, tangent, line);
    // Where colour stands for no number, each line has a shade of its own, so that parallel ones can be told apart.
    float shade = colouring < 2 ? float((line * 2654435761u) >> 24u) / 255.0 : 1.0;
#ifdef SLAB
    // Lines must also stand out from a backdrop that is coloured by direction too.
    colour = colouring == 0 ? mix(colour, vec3(1.0), 0.15 + 0.35 * shade) : colour * (0.75 + 0.25 * shade);
#else
    colour *= 0.72 + 0.28 * shade;
#endif

    eye = (worldToEye * vec4(world, 1.0)).xyz;
    vec3 along = mat3(worldToEye) * tangent;
    vec3 beside = normalize(cross(along, towardsViewer(eye)) + vec3(1e-5, 0.0, 0.0));
#ifdef TUBES
    sideways = beside;
    facing = cross(beside, along);
    across = side;
    eye += beside * (0.5 * side * width);
#else
#ifndef SLAB
    // A thin cylinder seen from afar is lit by the part of the light that is across it (Zöckler et al., 1996).
    float lit = 1.0 - dot(along, toLight) * dot(along, toLight);
    float shine = pow(max(1.0 - dot(along, halfway) * dot(along, halfway), 1e-6), 40.0);
    colour = colour * (0.55 + 0.6 * lit) + 0.04 + 0.12 * shine;
#endif
    eye += beside * (0.5 * side * width * pixelSizeAt(eye));
#endif
    // Points beyond what the renderer can address are left out.
    gl_Position = int(offsets[line + 1].x) <= textureSize(points) ? eyeToClip * vec4(eye, 1.0) : vec4(2.0, 2.0, 2.0, 1.0);
}
#endif

#ifdef FRAGMENT
in vec3 colour;
in vec3 eye;
uniform float width;
uniform float opacity;
// The eye-space depth of the middle of the slab, or of the scene, and half its thickness.
uniform vec2 depthRange;
layout(location = 0) out vec4 fragment;
#ifdef TRANSPARENT
layout(location = 1) out float coverage;
#endif
#ifdef TUBES
in vec3 sideways;
in vec3 facing;
in float across;
#endif

void main() {
    float nearness = (eye.z - depthRange.x) / depthRange.y;
    vec3 lit = colour;
#ifdef CUT
    if (isCutAway((eyeToWorld * vec4(eye, 1.0)).xyz)) {
        discard;
    }
#endif
#ifdef SLAB
    if (abs(nearness) > 1.0) {
        discard;
    }
#endif
#ifdef TUBES
    float bulge = sqrt(max(1.0 - across * across, 0.0));
    lit = shaded(colour, normalize(sideways * across + facing * bulge));
    vec4 clip = eyeToClip * vec4(eye + towardsViewer(eye) * (0.5 * width * bulge), 1.0);
    gl_FragDepth = 0.5 + 0.5 * clip.z / clip.w;
#endif
#ifdef TRANSPARENT
    fragment = vec4(lit, 1.0) * (opacity * exp(4.0 * clamp(nearness, -1.0, 1.0)));
    // Summed, these logarithms give the light that passes all the lines.
    coverage = -log(1.0 - min(opacity, 0.999));
#else
    fragment = vec4(lit, opacity);
#endif
}
#endif
