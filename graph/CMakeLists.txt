opforge_add_layer(graph)
