#version 330 core

uniform sampler2D surface;
uniform float light;
in vec2 uv;
out vec4 color;

void main()
{
    vec4 texel = texture(surface, uv);
    color = vec4(texel.rgb * light, texel.a);
}
