opforge_add_layer(passes)
