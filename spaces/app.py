from pathlib import Path

from imagination_captioning.demo.app import build_app, serve

own_model = Path(__file__).with_name("model")  # from `imagine export space`
demo = build_app(str(own_model) if own_model.is_dir() else None)

if __name__ == "__main__":
    serve(demo)
