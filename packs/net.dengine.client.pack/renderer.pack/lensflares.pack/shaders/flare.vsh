#version 330 core

uniform vec2 lightOnScreen;
uniform float radius;
in vec2 corner;
out vec2 offset;

void main()
{
    offset = corner;
    gl_Position = vec4(lightOnScreen + corner * radius, 0.0, 1.0);
}
