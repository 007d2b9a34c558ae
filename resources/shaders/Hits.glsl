// Draws what the rays of a tile have met.

uniform vec2 tileCorner;

#ifdef VERTEX
uniform vec2 tileSize;

void main() { gl_Position = vec4(2.0 * (tileCorner + tileSize * squareCorner(gl_VertexID)) / targetSize - 1.0, 0.0, 1.0); }
#endif

#ifdef FRAGMENT
layout(rg32ui, binding = 0) uniform readonly uimage2D hits;
out vec4 fragment;

void main() {
    uvec2 hit = imageLoad(hits, ivec2(gl_FragCoord.xy - tileCorner)).xy;
    float depth = uintBitsToFloat(hit.y);
    if (depth >= 1.0) {
        discard;
    }
    gl_FragDepth = depth;
    fragment = unpackUnorm4x8(hit.x);
}
#endif
