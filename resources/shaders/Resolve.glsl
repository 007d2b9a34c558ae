// From a view's target to its finished pixels: ambient occlusion, shadows, transparent lines, and the mean of the samples.

#ifdef VERTEX
void main() { gl_Position = vec4(2.0 * squareCorner(gl_VertexID) - 1.0, 0.0, 1.0); }
#endif

#ifdef FRAGMENT
uniform sampler2D colours;
uniform sampler2D depths;
uniform sampler2D weightedColours;
uniform sampler2D coverages;
uniform sampler2D lightSums;
uniform float lightCount;
// The target's pixels along each side of one of the view's.
uniform int scale;
// The distance within which one thing shades another.
uniform float reach;
out vec4 fragment;

float distanceAt(ivec2 pixel) {
    float depth = texelFetch(depths, clamp(pixel, ivec2(0), ivec2(targetSize) - 1), 0).r;
    return depth < 1.0 ? distanceOfDepth(depth) : 1e20;
}

// Pairs of opposite samples cancel on a flat slope, and add up in a hollow.
float opennessAt(ivec2 pixel) {
    float here = distanceAt(pixel);
    if (here >= 1e20) {
        return 1.0;
    }
    const int pairs = 10;
    float pixels = reach / pixelSizeAt(vec3(0.0, 0.0, -here));
    float turn = 6.2832 * ditherAt(vec2(pixel));
    float hidden = 0.0;
    for (int pair = 0; pair < pairs; ++pair) {
        float share = (float(pair) + 0.7) / float(pairs);
        float angle = turn + 2.39996 * float(pair);
        ivec2 apart = ivec2(share * pixels * vec2(cos(angle), sin(angle)));
        vec2 rise = (here - vec2(distanceAt(pixel + apart), distanceAt(pixel - apart))) / (share * reach);
        rise = clamp(rise, -1e3, 1e3);
        vec2 sines = rise * inversesqrt(1.0 + rise * rise);
        hidden += clamp(0.5 * (sines.x + sines.y) + 0.25 * max(sines.x, sines.y) * min(abs(rise.x + rise.y), 1.0), 0.0, 1.0);
    }
    return 1.0 - 0.85 * hidden / float(pairs);
}

void main() {
    vec3 sum = vec3(0.0);
    for (int number = 0; number < scale * scale; ++number) {
        ivec2 pixel = ivec2(gl_FragCoord.xy) * scale + ivec2(number % scale, number / scale);
        vec3 colour = texelFetch(colours, pixel, 0).rgb;
#ifdef OCCLUSION
        colour *= opennessAt(pixel);
#endif
#ifdef SHADOWS
        // The first few directions would each show, so the shadows fade in.
        float unlit = max(12.0 - lightCount, 0.0);
        colour *= (texelFetch(lightSums, pixel, 0).r + unlit) / (lightCount + unlit);
#endif
#ifdef TRANSPARENT
        vec4 weighted = texelFetch(weightedColours, pixel, 0);
        colour = mix(weighted.rgb / max(weighted.a, 1e-20), colour, exp(-texelFetch(coverages, pixel, 0).r));
#endif
        sum += min(colour, 1.0);
    }
    fragment = vec4(sum / float(scale * scale), 1.0);
}
#endif
