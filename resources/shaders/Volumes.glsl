// Up to four volumes in one march, so that channels hide one another rightly: composited front to back, or with
// MAXIMUM as the sum of the colours of their greatest values. SECOND, THIRD and FOURTH say how many there are. DEPTH
// writes only where a ray has lost a share of its light.

#include Rays

#ifdef COMPUTE
uniform sampler3D image0;
uniform sampler3D image1;
uniform sampler3D image2;
uniform sampler3D image3;
uniform mat4 worldToTextures[4];
// From a texel to its share of the window: a factor and a term.
uniform vec2 toShares[4];
uniform sampler2D transfers;
uniform sampler2D depths;
// The length over which the transfer function's opacity builds up.
uniform float thickness;
uniform bool onPaper;
uniform float stopShare;

const float nothing = -1e30;

#ifdef BRICKS
#include Bricks
#endif

float shareAt(sampler3D image, int number, vec3 world) {
    vec3 place = (worldToTextures[number] * vec4(world, 1.0)).xyz;
    float texel = textureLod(image, place, 0.0).r;
#ifdef BRICKS
    float finer;
    texel = place == clamp(place, 0.0, 1.0) && sampleFiner(number, world, withinBrick, finer) ? finer : texel;
#endif
    float share = texel * toShares[number].x + toShares[number].y;
    return place == clamp(place, 0.0, 1.0) && !isnan(share) ? share : nothing;
}

vec4 transferOf(int number, float share) {
    vec2 size = vec2(textureSize(transfers, 0));
    return share > nothing ? textureLod(transfers, (vec2(clamp(share, 0.0, 1.0) * (size.x - 1.0), number) + 0.5) / size, 0.0) : vec4(0.0);
}

// Adds a volume's light and its optical depth over one step.
void gather(sampler3D image, int number, vec3 world, inout vec4 sum, inout float greatest) {
    float share = shareAt(image, number, world);
#ifdef MAXIMUM
    greatest = max(greatest, share);
#elif defined(DEPTH)
    sum.a -= log(1.0 - min(transferOf(number, share).a, 0.999)) * stride / thickness;
#else
    vec4 own = transferOf(number, share);
    if (own.a > 0.002) {
        vec3 ahead = vec3(shareAt(image, number, world + vec3(1.5 * stride, 0.0, 0.0)),
                          shareAt(image, number, world + vec3(0.0, 1.5 * stride, 0.0)),
                          shareAt(image, number, world + vec3(0.0, 0.0, 1.5 * stride)));
        vec3 fall = mat3(worldToEye) * mix(share - ahead, vec3(0.0), equal(ahead, vec3(nothing)));
        // Where the values hardly change, their direction is noise, and is left unlit.
        float steepness = length(fall);
        float lit = mix(0.85, 0.3 + 0.85 * abs(dot(fall, toLight)) / max(steepness, 1e-20), smoothstep(0.01, 0.12, steepness));
        sum += vec4(own.rgb * lit, 1.0) * (-log(1.0 - min(own.a, 0.999)) * stride / thickness);
    }
#endif
}

vec4 march(Ray ray, inout float depth) {
#ifdef DEPTH
    float leave = ray.leave;
    float enough = 0.01 + 0.98 * fract(stopShare + ditherAt(ray.pixel.yx));
#else
    float leave = min(ray.leave, distanceOfDepth(texelFetch(depths, ivec2(ray.pixel), 0).r) / -ray.sight.z);
    float enough = 0.99;
#endif
    vec4 greatest = vec4(nothing);
    vec4 light = vec4(0.0);
    float along = ray.enter + stride * ditherAt(ray.pixel);
    for (; along < leave && light.a < enough; along += stride) {
        vec3 world = ray.origin + along * ray.direction;
        vec4 sum = vec4(0.0);
        gather(image0, 0, world, sum, greatest.x);
#ifdef SECOND
        gather(image1, 1, world, sum, greatest.y);
#endif
#ifdef THIRD
        gather(image2, 2, world, sum, greatest.z);
#endif
#ifdef FOURTH
        gather(image3, 3, world, sum, greatest.w);
#endif
        if (sum.a > 0.0) {
            light += sum / sum.a * (1.0 - exp(-sum.a)) * (1.0 - light.a);
        }
    }
#ifdef MAXIMUM
    for (int number = 0; number < 4; ++number) {
        light.rgb = min(light.rgb + transferOf(number, greatest[number]).rgb, 1.0);
    }
    light.a = max(light.r, max(light.g, light.b));
    // On paper, what would be white is black.
    light.rgb -= onPaper ? min(light.r, min(light.g, light.b)) : 0.0;
#endif
#ifdef DEPTH
    depth = light.a < enough ? 1.0 : depthAt(ray, along - stride);
#else
    depth = light.a > 0.0 ? 0.0 : 1.0;
#endif
    return light;
}
#endif
