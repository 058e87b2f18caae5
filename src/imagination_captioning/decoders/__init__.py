"""The literal and the imaginative decoder, in three kinds: prompted, adapted and the paper's."""
