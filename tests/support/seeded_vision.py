"""A small Gemma 3 with vision and seeded random weights. Its tower's heads are 72 wide, as the real one's are."""

import gguf
import numpy as np
import transformers

from support.seeded_language import VOCABULARY, trained_tokenizer, with_seeded_weights

MARKERS = {"boi_token": "<start_of_image>", "eoi_token": "<end_of_image>", "image_token": "<image_soft_token>"}
TEMPLATE = (
    "{% for m in messages %}<s>{{ m.role }}\n{% if m.content is string %}{{ m.content | trim }}{% else %}"
    "{% for part in m.content %}{{ '<start_of_image>' if part.type == 'image' else part.text | trim }}{% endfor %}"
    "{% endif %}</s>{% endfor %}<s>model\n"
)
WINDOW = 48


def save_seeded_gemma(folder):
    """Returns the model and its processor."""
    tokenizer = transformers.PreTrainedTokenizerFast(
        tokenizer_object=trained_tokenizer("gemma"), bos_token="<s>", eos_token="</s>", extra_special_tokens=MARKERS
    )
    text = {"vocab_size": VOCABULARY + 8, "hidden_size": 96, "intermediate_size": 128, "num_hidden_layers": 6}
    text |= {"num_attention_heads": 2, "num_key_value_heads": 1, "head_dim": 32, "query_pre_attn_scalar": 32}
    tower = {"hidden_size": 144, "intermediate_size": 100, "num_hidden_layers": 2, "num_attention_heads": 2}
    config = transformers.Gemma3Config(
        text_config=text | {"sliding_window": WINDOW},
        vision_config=tower | {"image_size": 168, "patch_size": 14, "vision_use_head": False},
        mm_tokens_per_image=36,
        **{f"{role}_index": tokenizer.convert_tokens_to_ids(text) for role, text in MARKERS.items()},
    )
    model = with_seeded_weights(transformers.Gemma3ForConditionalGeneration(config))
    images = transformers.Gemma3ImageProcessorPil(size={"height": 168, "width": 168})
    processor = transformers.Gemma3Processor(images, tokenizer, TEMPLATE, image_seq_length=36)
    model.save_pretrained(folder)
    processor.save_pretrained(folder)
    return model, processor


def write_mmproj(model, path):
    """Gemma's tower and projector, in F32."""
    tower = model.config.vision_config
    writer = gguf.GGUFWriter(path, "clip")
    writer.add_clip_projector_type("gemma3")
    writer.add_vision_image_size(tower.image_size)
    writer.add_vision_patch_size(tower.patch_size)
    writer.add_vision_embedding_length(tower.hidden_size)
    writer.add_vision_feed_forward_length(tower.intermediate_size)
    writer.add_vision_block_count(tower.num_hidden_layers)
    writer.add_vision_head_count(tower.num_attention_heads)
    writer.add_vision_projector_scale_factor(model.model.multi_modal_projector.kernel_size)
    names = gguf.get_tensor_name_map(gguf.MODEL_ARCH.MMPROJ, tower.num_hidden_layers)
    for name, parameter in model.model.vision_tower.named_parameters():
        whole_name = "vision_tower.vision_model." + name.removeprefix("vision_model.")
        writer.add_tensor(names.get_name(whole_name, (".weight", ".bias")), parameter.detach().numpy())
    projector = model.model.multi_modal_projector
    writer.add_tensor("mm.input_projection.weight", projector.mm_input_projection_weight.detach().numpy())
    writer.add_tensor("mm.soft_emb_norm.weight", projector.mm_soft_emb_norm.weight.detach().numpy() + np.float32(1))
    writer.write_header_to_file()
    writer.write_kv_data_to_file()
    writer.write_tensors_to_file()
    writer.close()
    return path
