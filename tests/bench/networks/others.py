"""Networks of other architectures, for `compare.py --file`."""

from graph import Graph, Tensor
from layers import apply_classifier, apply_conv_norm, apply_feed_forward, apply_self_attention


def apply_conv_relu(graph: Graph, x: Tensor, channels: int, kernel: int, stride: int = 1) -> Tensor:
    return graph.apply_relu(graph.apply_conv(x, channels, kernel, stride, has_bias=True))


def apply_silu(graph: Graph, x: Tensor) -> Tensor:
    return graph.apply_multiply(x, graph.apply_sigmoid(x))


def apply_pre_norm_layer(graph: Graph, x: Tensor, head_count: int) -> Tensor:
    x = graph.apply_add(x, apply_self_attention(graph, graph.apply_layer_norm(x), head_count))
    return graph.apply_add(x, apply_feed_forward(graph, graph.apply_layer_norm(x), 4 * x.shape[-1]))


def build_unet(graph: Graph, size: int = 128, width: int = 16) -> list[Tensor]:
    x, skips = graph.add_input(1, 3, size, size), []
    for channels in (width, 2 * width, 4 * width):
        skips.append(apply_conv_relu(graph, apply_conv_relu(graph, x, channels, 3), channels, 3))
        x = graph.apply_max_pool(skips[-1], 2, 2)
    x = apply_conv_relu(graph, x, 8 * width, 3)
    for skip in reversed(skips):
        x = graph.apply_concat([graph.apply_upsample(x), skip], 1)
        x = apply_conv_relu(graph, apply_conv_relu(graph, x, skip.shape[1], 3), skip.shape[1], 3)
    return [graph.apply_sigmoid(graph.apply_conv(x, 2, 1, has_bias=True))]


def build_squeezenet(graph: Graph) -> list[Tensor]:
    x = apply_conv_relu(graph, graph.add_input(1, 3, 224, 224), 64, 3, 2)
    for index, channels in enumerate((16, 16, 32, 32, 48, 48, 64, 64)):
        if index in (0, 2, 4):
            x = graph.apply_max_pool(x, 3, 2)
        x = apply_conv_relu(graph, x, channels, 1)
        x = graph.apply_concat([apply_conv_relu(graph, x, 4 * channels, k) for k in (1, 3)], 1)
    return [graph.apply_mean(apply_conv_relu(graph, x, 1000, 1), 2, 3)]


def build_efficientnet(graph: Graph) -> list[Tensor]:
    """The stages of B0, one block each, with squeeze-and-excitation."""
    x = apply_silu(graph, apply_conv_norm(graph, graph.add_input(1, 3, 224, 224), 32, 3, 2))
    x = apply_conv_norm(graph, x, 16, 1)
    for channels, kernel, stride in (
        (24, 3, 2),
        (40, 5, 2),
        (80, 3, 2),
        (112, 5, 1),
        (192, 5, 2),
        (320, 3, 1),
    ):
        width = 6 * x.shape[1]
        x = apply_silu(graph, apply_conv_norm(graph, x, width, 1))
        x = apply_silu(graph, apply_conv_norm(graph, x, width, kernel, stride, is_depthwise=True))
        gate = graph.apply_conv(graph.apply_mean(x, 2, 3), width // 24, 1, has_bias=True)
        gate = graph.apply_conv(apply_silu(graph, gate), width, 1, has_bias=True)
        x = apply_conv_norm(graph, graph.apply_multiply(x, graph.apply_sigmoid(gate)), channels, 1)
    return [apply_classifier(graph, apply_silu(graph, apply_conv_norm(graph, x, 1280, 1)))]


def build_vision_transformer(graph: Graph) -> list[Tensor]:
    """Four layers of ViT-Tiny."""
    x = graph.apply_conv(graph.add_input(1, 3, 224, 224), 192, 16, 16, padding=0, has_bias=True)
    x = graph.apply_transpose(graph.apply_reshape(x, 1, 192, 196), 0, 2, 1)
    x = graph.apply_concat([graph.add_weight(1, 1, 192), x], 1)
    x = graph.apply_add(x, graph.add_weight(1, 197, 192))
    for _ in range(4):
        x = apply_pre_norm_layer(graph, x, 3)
    return [graph.apply_linear(graph.apply_slice(graph.apply_layer_norm(x), 1, 0, 1), 1000)]


def build_speech_encoder(graph: Graph) -> list[Tensor]:
    """Two 1-D convolutions and two layers of attention, on a batch of two."""
    x = graph.apply_gelu(graph.apply_conv(graph.add_input(2, 80, 300), 256, 3, has_bias=True))
    x = graph.apply_gelu(graph.apply_conv(x, 256, 3, 2, has_bias=True))
    x = graph.apply_transpose(x, 0, 2, 1)
    for _ in range(2):
        x = apply_pre_norm_layer(graph, x, 4)
    return [graph.apply_layer_norm(x)]


NETWORKS = {
    "unet": build_unet,
    "squeezenet": build_squeezenet,
    "efficientnet": build_efficientnet,
    "vit_tiny": build_vision_transformer,
    "speech_encoder": build_speech_encoder,
}
