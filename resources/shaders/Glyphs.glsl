// A square for each voxel of a slice. Its fragments find the ODF's surface, so the cost follows the pixels and not the
// number of glyphs.

struct Glyph {
    // As in Fod; the last two are the amplitudes at which the radius is 0 and 1.
    vec4 terms[12];
    vec4 peaks[3];
    vec4 centre;
};
layout(std430, binding = 0) readonly buffer Glyphs { Glyph glyphs[]; };

#ifdef VERTEX
uniform float radius;
flat out int number;
out vec2 offset;

void main() {
    number = gl_VertexID / 6;
    offset = 2.0 * squareCorner(gl_VertexID % 6) - 1.0;
    gl_Position = eyeToClip * (worldToEye * glyphs[number].centre + vec4(offset * radius, 0.0, 0.0));
}
#endif

#ifdef FRAGMENT
flat in int number;
in vec2 offset;
out vec4 fragment;

#ifdef PEAKS
void main() {
    float nearest = 1e9;
    for (int rank = 2; rank >= 0; --rank) {
        vec4 peak = glyphs[number].peaks[rank];
        vec2 limits = glyphs[number].terms[11].zw;
        float reach = min((peak.w - limits.x) / (limits.y - limits.x), 0.95);
        vec2 tip = (mat3(worldToEye) * peak.xyz).xy * reach;
        float away = distance(offset, tip * clamp(dot(offset, tip) / max(dot(tip, tip), 1e-9), -1.0, 1.0));
        if (reach > 0.12 && away <= nearest) {
            nearest = away;
            fragment = vec4(0.2 + 0.8 * abs(peak.xyz), 1.0);
        }
    }
    if (nearest > max(0.07, 0.6 * fwidth(offset.x))) {
        discard;
    }
}
#else
float terms[48];

float horner(int degree, int next, vec2 squares) {
    float result = terms[next++];
    for (int rowDegree = 1; rowDegree <= degree; ++rowDegree) {
        float row = terms[next++];
        for (int power = 0; power < rowDegree; ++power) {
            row = row * squares.y + terms[next++];
        }
        result = result * squares.x + row;
    }
    return result;
}

float radiusAlong(vec3 eyeDirection) {
    vec3 d = eyeDirection * mat3(worldToEye);
    vec2 squares = d.xy * d.xy;
    float amplitude = horner(4, 0, squares) + d.x * d.y * horner(3, 15, squares) + d.z * (d.x * horner(3, 25, squares) + d.y * horner(3, 35, squares));
    return (amplitude - terms[46]) / (terms[47] - terms[46]);
}

void main() {
    for (int term = 0; term < 48; ++term) {
        terms[term] = glyphs[number].terms[term / 4][term % 4];
    }
    float away = max(length(offset), 1e-3);
    if (away * (terms[47] - terms[46]) > terms[45] - terms[46]) {
        discard;
    }
    // The ray through this fragment lies in a half plane through the centre: sweep it from front to back.
    const int samples = 28;
    vec2 outward = offset / away;
    float before = -away;
    for (int number = 1; number < samples; ++number) {
        float angle = 3.14159265 * float(number) / float(samples);
        float after = radiusAlong(vec3(outward * sin(angle), cos(angle))) * sin(angle) - away;
        if (after >= 0.0) {
            angle -= 3.14159265 / float(samples) * after / (after - before);
            vec3 direction = vec3(outward * sin(angle), cos(angle));
            vec3 down = vec3(outward * cos(angle), -sin(angle));
            vec3 around = vec3(-outward.y, outward.x, 0.0);
            float here = radiusAlong(direction);
            vec2 slope = (vec2(radiusAlong(normalize(direction + 0.02 * down)), radiusAlong(normalize(direction + 0.02 * around))) - here) / 0.02;
            fragment = vec4(shaded(0.1 + abs(direction * mat3(worldToEye)), normalize(direction * here - down * slope.x - around * slope.y)), 1.0);
            return;
        }
        before = after;
    }
    discard;
}
#endif
#endif
