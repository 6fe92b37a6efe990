#version 330 core

const float spread = 2.5;

uniform vec2 lightOnScreen;
uniform float radius;
in vec2 corner;
out vec2 offset;

void main()
{
    offset = corner * spread;
    gl_Position = vec4(lightOnScreen + offset * radius, 0.0, 1.0);
}
